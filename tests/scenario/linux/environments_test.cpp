// The system's folder, beside a conda environment's and under a variable that replaces it.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct Environments : MadeUpSystem {
  Environments() { machine.set("CLEAT_ADOPT", "0"); }

  Fake install_in_environment(const std::string& name, const Options& options = {}) {
    Machine::copy(target().loader, machine.root / "env/lib/libOpenCL.so.1");
    machine.search_first(machine.root / "env/lib");
    Fake fake = machine.place(name, options);
    write_file(machine.root / "env/etc/OpenCL/vendors" / (name + ".icd"), fake.spelled());
    return fake;
  }
};

TEST_F(Environments, TheSystemsEmptyPlatformsAreNotListedBesideAnEnvironmentsDevice) {
  machine.install("empty", {"cpus=0"});
  install_in_environment("own");
  for (const char* probe : {"auto", "auto", "off"}) {
    machine.set("CLEAT_PROBE", probe);
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("own")) << probe;
  }
}

TEST_F(Environments, TheUserIsToldOfTheSitesRulesThatAVariableLeavesOut) {
  const auto gpu = machine.install("gpu", {"numbered=1", "gpus=1"});
  write_file(machine.root / "mine/gpu.icd", gpu.spelled());
  write_file(machine.vendors / "none.rules", "# none\nhide program=another reason=theirs");
  for (const std::string variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    machine.set(variable, machine.root / "mine");
    EXPECT_EQ(run({"list"}).log, "");
    write_file(machine.vendors / "site.rules", "hide device=gpu0 reason=faulty");
    EXPECT_THAT(
        lines_of(run({"list"}).log),
        ElementsAre(HasSubstr(variable + " replaces the search, so what "
                                         "/etc/OpenCL/vendors/site.rules says does not apply")));
    machine.set("OCL_ICD_VENDORS", "mine:/etc/OpenCL/vendors");
    const auto story = run({"devices"});
    EXPECT_THAT(story.devices(), ElementsAre("gpu1"));
    EXPECT_EQ(story.log, "");
    machine.unset("OCL_ICD_VENDORS");
    fs::remove(machine.vendors / "site.rules");
  }
}

}  // namespace
}  // namespace harness
