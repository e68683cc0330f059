// Debian 13's drivers, on a machine with none of their hardware. `.ci/run debian13` runs this.
#include "harness/machine.h"

namespace harness {
namespace {

struct Debian13 : Test {
  Debian13() {
    machine.unset("OCL_ICD_VENDORS");
    machine.set("POCL_CACHE_DIR", machine.root / "kernels");
  }

  Story inside(Strings command) const {
    command.insert(command.begin(),
                   {target().source / ".ci/debian13.sh", own_variable("CLEAT_TEST_DEBIAN13")});
    return machine.execute(command);
  }

  Machine machine;
  const std::string cleat = Machine::copy(target().program("cleat"), machine.app / "cleat");
  const std::string client = Machine::copy(target().program("client"), machine.app / "client");
};

TEST_F(Debian13, NoDriverHasAFaultOrDrawsARemedyForHardwareThatIsAbsent) {
  const auto check = inside({cleat, "check", "--all", "--json"});
  EXPECT_EQ(check.status, 0) << check.out << check.log;
  EXPECT_EQ(check.driver("pocl.icd", "platforms/0/devices/0/works"), "true");
  for (int start = 0; start < 2; ++start) {
    const auto story = inside({cleat});
    EXPECT_THAT(story.out,
                AllOf(StartsWith("OpenCL is available: 1 device."),
                      HasSubstr("no device here: amdocl64.icd, mesa.icd, nvidia.icd, rusticl.icd"),
                      Not(ContainsRegex("Install|sudo|Update|crashed|failed|registered"))));
  }
}

TEST_F(Debian13, ItsXrtAbortsAndIsLeftOutSinceNoVariableWouldHelp) {
  write_file(machine.app / "vendors/xilinx.icd", "libxilinxopencl.so.2");
  const auto story = inside({client, "kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("Portable Computing Language"));
  EXPECT_THAT(story.log, HasSubstr("cannot start without XILINX_XRT"));
  machine.follow(story.driver("xilinx.icd", "remedy"));
  EXPECT_EQ(inside({client, "kernels"}).log, "");
}

TEST_F(Debian13, ProgramsListWhatTheyDoOnItsOwnLoaderAndRunKernels) {
  machine.set("RUSTICL_ENABLE", "llvmpipe");
  const auto devices = [&] {
    Strings names = inside({"clinfo", "--list"}).after(" `-- Device #0: ");
    std::ranges::sort(names);
    return names;
  };
  const Strings cold = devices();
  EXPECT_THAT(cold, SizeIs(2));
  EXPECT_EQ(devices(), cold);
  EXPECT_EQ(inside({"clinfo", "-a"}).status, 0);
  EXPECT_THAT(expect_cleat_answered(inside({client, "kernels"})).computed(),
              UnorderedElementsAre("Portable Computing Language", "rusticl"));
  machine.unset("LD_LIBRARY_PATH");
  EXPECT_EQ(devices(), cold);
}

// Follows: needs_executable_stack
TEST_F(Debian13, AnOldDriverGetsItsExecutableStackFromTheNewGlibc) {
  const auto driver = machine.install("old", {}, "fake_driver_with_helper");
  Machine::copy(target().library("helper_with_executable_stack"), driver.folder() / "libhelper.so");
  machine.set("OCL_ICD_VENDORS", machine.vendors);
  machine.follow(inside({client, "report"}).remedy_for("an executable stack"));
  EXPECT_THAT(inside({client, "kernels"}).computed(), ElementsAre("old"));
}

}  // namespace
}  // namespace harness
