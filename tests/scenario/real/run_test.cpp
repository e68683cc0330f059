// `cleat run`, and the causes of absence, with real programs and drivers.
#include "harness/real_drivers.h"

namespace harness {
namespace {

struct CleatRun : Test {
  CleatRun() { machine.unset("LD_LIBRARY_PATH"); }

  Story cleat(Strings arguments) const {
    arguments.insert(arguments.begin(), target().program("cleat"));
    return machine.execute(arguments);
  }

  Machine machine;
};

TEST_F(CleatRun, TheCommandSaysThatClinfoGetsAnotherLoaderAndItsRemedyCures) {
  INSTALL_REAL(machine, pocl3());
  machine.install("bad", fault("abort", "constructor"));
  EXPECT_NE(machine.execute({"clinfo", "--list"}).status, 0);
  EXPECT_THAT(cleat({}).out, AllOf(HasSubstr("get another loader, /"), HasSubstr("cleat run")));
  EXPECT_THAT(cleat({"--json"}).json("/notes"), HasSubstr("cleat run"));
  const auto story = cleat({"run", "clinfo", "--list"});
  EXPECT_EQ(story.status, 0);
  EXPECT_THAT(story.out, HasSubstr(pocl3().platform));
  EXPECT_THAT(cleat({"run", target().program("cleat")}).out, Not(HasSubstr("cleat run")));
}

TEST_F(CleatRun, ItBeatsAnRpathAndCatchesBothNamesInDlopen) {
  machine.install("good");
  const fs::path other = machine.root / "other";
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
    Machine::copy(system_library("libOpenCL.so.1"), other / name);
  }
  write_file(machine.root / "opens.c", R"(#include <dlfcn.h>
    int main(int count, char** words) {
      void* (*find)(const char*) = dlsym(dlopen(words[1], RTLD_NOW), "clGetExtensionFunctionAddress");
      return find("clGetLoaderReportCLEAT") ? 0 : 9;
    })");
  machine.tool(
      {"cc", "opens.c", "-o", "opens", "-Wl,--disable-new-dtags,-rpath," + other.string()});
  for (const char* name : {"libOpenCL.so", "libOpenCL.so.1"}) {
    EXPECT_EQ(machine.execute({"./opens", name}).status, 9);
    EXPECT_EQ(cleat({"run", "./opens", name}).status, 0) << name;
  }
  const fs::path client = Machine::copy(target().program("client"), machine.root / "client");
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", other, client});
  EXPECT_THAT(expect_cleat_answered(cleat({"run", client, "kernels"})).computed(),
              ElementsAre("good"));
}

TEST_F(CleatRun, ACondaProgramKeepsItsEnvironmentsDrivers) {
  const fs::path python = conda_folder() / "python/bin/python";
  SKIP_UNLESS(fs::exists(python), "./dev test takes pyopencl from conda-forge, given micromamba");
  machine.unset("OCL_ICD_VENDORS");
  const auto story = cleat({"run", "--verbose", "--devices", "intel", python, "-c",
                            "import pyopencl; print(*(p.name for p in pyopencl.get_platforms()))"});
  EXPECT_THAT(story.lines(), ElementsAre(intel_cpu().platform)) << story.log;
  EXPECT_THAT(story.log, HasSubstr("Loader: Cleat"));
}

TEST_F(CleatRun, ClpeakGetsTheNewerRuntimeThatIntelsDriverNeeds) {
  INSTALL_REAL(machine, intel_cpu());
  const auto story = cleat({"run", "clpeak", "--kernel-latency"});
  EXPECT_THAT(story.out, AllOf(HasSubstr(intel_cpu().platform), HasSubstr("Kernel launch latency")))
      << story.log;
  machine.set("LD_LIBRARY_PATH", machine.app);
  EXPECT_THAT(machine.execute({"clpeak", "--kernel-latency"}).log, HasSubstr("already has"));
}

TEST(RealCauses, TheRemediesForPoclAndRusticlCure) {
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, rusticl());
  machine.follow(machine.run({"report"}).driver("rusticl.icd", "remedy"));
  machine.set("POCL_DEVICES", "none");
  auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("rusticl.icd", "status"), "ok");
  EXPECT_EQ(story.driver("pocl3.icd", "remedy"), "Unset POCL_DEVICES.");
  machine.unset("POCL_DEVICES");
  machine.unset("POCL_CACHE_DIR");
  machine.set("HOME", "/dev/null");
  story = machine.run({"report"});
  EXPECT_THAT(story.driver("pocl3.icd", "reason"),
              EndsWith("cannot write its cache folder /dev/null/.cache/pocl"));
  machine.set("POCL_CACHE_DIR", machine.root / "kernels");
  EXPECT_EQ(machine.run({"report"}).driver("pocl3.icd", "status"), "ok");
}

}  // namespace
}  // namespace harness
