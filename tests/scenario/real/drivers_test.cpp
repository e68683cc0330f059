// Real drivers, with the faults that other loaders have on them.
#include <algorithm>
#include <random>

#include "harness/real_drivers.h"

namespace harness {
namespace {

struct Real : Test {
  Real() { machine.set("RUSTICL_ENABLE", "llvmpipe"); }
  Machine machine;
};

class RealKernel : public Real, public WithParamInterface<RealDriver (*)()> {};

TEST_P(RealKernel, RunsAndPassesTheCheck) {
  const RealDriver driver = GetParam()();
  INSTALL_REAL(machine, driver);
  const auto story = machine.run({"kernels", "check"});
  EXPECT_THAT(story.computed(), ElementsAre(driver.platform));
  EXPECT_EQ(story.driver(driver.name + ".icd", "status"), "ok");
  EXPECT_EQ(story.driver(driver.name + ".icd", "platforms/0/devices/0/works"), "true");
}

INSTANTIATE_TEST_SUITE_P(Real, RealKernel, Values(pocl3, pocl7, rusticl, oclgrind, intel_cpu));

TEST_F(Real, DriversWithoutHardwareAreExplained) {
  INSTALL_REAL(machine, clover());
  INSTALL_REAL(machine, intel_gpu());
  SKIP_UNLESS(!fs::exists("/dev/dri"), "this machine has a GPU that these drivers might use");
  const auto story = machine.run({"list", "clUnloadPlatformCompiler 0", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("Clover"));
  EXPECT_EQ(story.driver("clover.icd", "status"), "no-devices");
  // It declares 1.1, and its table goes on to 3.0.
  EXPECT_THAT(story.driver("clover.icd", "platforms/0/missing_calls"),
              AllOf(HasSubstr("clCloneKernel"), HasSubstr("clGetKernelSuggestedLocalWorkSize"),
                    Not(HasSubstr("clSetContextDestructorCallback"))));
  EXPECT_THAT(story.driver("intel-gpu.icd", "reason"), HasSubstr("returned -6"));
}

TEST_F(Real, RusticlsHolesGiveAnErrorOrAFallback) {
  INSTALL_REAL(machine, rusticl());
  const auto story = machine.run({"use 0", "clCreateSubDevices device [0x1086,1] 0 0 out",
                                  "clEnqueueWaitForEvents queue 1 [event]", "clFinish queue"});
  EXPECT_THAT(story.after("cl"),
              ElementsAre("CreateSubDevices -59 out=0", "EnqueueWaitForEvents 0", "Finish 0"));
}

const char* const suggest_size = "clGetKernelSuggestedLocalWorkSize queue kernel 1 0 [64] out";

TEST_F(Real, IntelsSuggestedSizeComesFromTheKhrForm) {
  INSTALL_REAL(machine, intel_cpu());
  EXPECT_THAT(machine.run({"use 0", suggest_size}).after("clGetKernelSuggestedLocalWorkSize "),
              ElementsAre(MatchesRegex("0 out=(1|2|4|8|16|32|64)")));
}

TEST_F(Real, Pocl3HasNoSuggestedSize) {
  INSTALL_REAL(machine, pocl3());
  EXPECT_THAT(machine.run({"use 0", suggest_size}).after("clGetKernelSuggestedLocalWorkSize "),
              ElementsAre("-59 out=0"));
}

TEST_F(Real, OclgrindGivesALinkedProgramAQueue) {
  INSTALL_REAL(machine, oclgrind());
  EXPECT_THAT(
      machine.run({"use 0", "clCreateCommandQueueWithProperties context device 0 err"}).lines(),
      Contains("clCreateCommandQueueWithProperties object err=0"));
}

TEST_F(Real, AnotherLoaderInTheProcessSharesTheDriver) {
  INSTALL_REAL(machine, pocl3());
  const auto story =
      machine.run({"borrow " + system_library("libOpenCL.so.1").string(), "clFinish queue",
                   "clSetCommandQueueProperty queue 0 0 0", "kernels"});
  EXPECT_THAT(story.after("cl"), ElementsAre("Finish 0", "SetCommandQueueProperty -59"));
  EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform));
}

TEST_F(Real, PoclSurvivesCarelessRegistration) {
  INSTALL_REAL(machine, pocl3());
  write_file(machine.vendors / "pocl3.icd", "\xEF\xBB\xBFlibpocl.so.2 \r\n");
  machine.register_library("twice", fs::canonical(pocl3().library));
  machine.register_library("loader", system_library("libOpenCL.so.1"));
  write_file(machine.vendors / "empty.icd", "");
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform));
  EXPECT_THAT(story.driver("loader.icd", "reason"), HasSubstr("is an ICD loader"));
}

TEST_F(Real, PoclRunsBesideDriversThatFailInEveryWay) {
  INSTALL_REAL(machine, pocl3());
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "2000");
  for (const char* kind : {"segfault", "abort", "exit", "throw", "hang"}) {
    for (const char* step : {"constructor", "platform_ids", "platform_info", "device_ids"}) {
      machine.install(std::string("bad-") + kind + "-" + step, fault(kind, step));
    }
  }
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform));
    EXPECT_THAT(lines_of(story.log), AllOf(SizeIs(20), Each(HasSubstr("is withheld"))));
  }
}

TEST_F(Real, PoclRunsBesideADriverThatThrowsEvenWithoutARehearsal) {
  INSTALL_REAL(machine, pocl3());
  machine.install("bad", fault("throw", "platform_ids"));
  machine.set("CLEAT_PROBE", "off");
  const auto story = machine.run({"kernels"});
  EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform));
  EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld: it threw a C++ exception"));
}

TEST_F(Real, IntelAfterPoclWorksByBeingLoadedFirst) {
  RealDriver intel = intel_cpu();
  intel.name = "z-intel";
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, intel);
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform, intel.platform));
    EXPECT_THAT(story.driver("z-intel.icd", "reason"), HasSubstr("loaded first"));
  }
}

TEST_F(Real, IntelWithAShadowedTbbGetsItsOwn) {
  INSTALL_REAL(machine, intel_cpu());
  // The same installation, except that the driver has a RUNPATH, which LD_LIBRARY_PATH outranks.
  const fs::path lib = machine.root / "intel/lib";
  fs::create_directory(lib.parent_path());
  machine.tool({"cp", "-rs", intel_cpu().library.parent_path().parent_path(), lib});
  const fs::path library = lib / "intel-ocl-cpu" / fs::canonical(intel_cpu().library).filename();
  Machine::copy(fs::canonical(intel_cpu().library), library);
  machine.tool({"patchelf", "--set-rpath", "$ORIGIN:$ORIGIN/..", library});
  machine.register_library("intel-cpu", library);
  machine.search_first(
      Machine::copy(system_library("libtbb.so.12"), machine.root / "compiler/libtbb.so.12")
          .parent_path());
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre(intel_cpu().platform));
    EXPECT_THAT(story.driver("intel-cpu.icd", "reason"),
                HasSubstr("in place of " + (machine.root / "compiler/libtbb.so.12").string()));
  }
  machine.set("CLEAT_STRICT", "1");
  EXPECT_THAT(machine.run({"list"}).log, HasSubstr("libtbb.so.12 shadows"));
}

TEST_F(Real, DriversKeepWorkingUnderAWrappedDlopen) {
  INSTALL_REAL(machine, intel_cpu());
  INSTALL_REAL(machine, pocl7());
  machine.set("LD_PRELOAD", target().library("dlopen_wrapper"));
  EXPECT_THAT(machine.run({"kernels"}).computed(),
              ElementsAre(intel_cpu().platform, pocl7().platform));
}

TEST_F(Real, IntelUnderAnOlderLibstdcxxIsExplainedAndTheRemedyCures) {
  INSTALL_REAL(machine, intel_cpu());
  const Strings as_a_cxx_program = {"open libstdc++.so.6", "kernels", "check"};
  const auto story = machine.run(as_a_cxx_program);
  EXPECT_THAT(story.computed(), IsEmpty());
  EXPECT_THAT(story.lines(), Contains("devices 0"));
  EXPECT_THAT(story.log, ContainsRegex("already has /[^ ]*-linux-gnu/libstdc\\+\\+.so.6, which "
                                       "lacks .*/intel/lib/libstdc\\+\\+.so.6"));
  machine.follow(story.log);
  EXPECT_THAT(machine.run(as_a_cxx_program).computed(), ElementsAre(intel_cpu().platform));
}

TEST_F(Real, TwoVersionsOfPoclClashInEitherOrder) {
  for (auto [first, second] : {std::pair(pocl3(), pocl7()), std::pair(pocl7(), pocl3())}) {
    first.name = "a";
    second.name = "b";
    INSTALL_REAL(machine, first);
    INSTALL_REAL(machine, second);
    for (int start = 0; start < 2; ++start) {
      const auto story = machine.run({"kernels", "report"});
      EXPECT_THAT(story.computed(), ElementsAre(first.platform));
      EXPECT_EQ(story.driver("a.icd", "status"), "ok");
      EXPECT_THAT(story.driver("b.icd", "reason"), HasSubstr("clashes with a.icd"));
    }
  }
}

TEST_F(Real, AProgramLinkedToLlvm14RunsAKernelOnPoclAndRusticlAtItsFirstStart) {
  INSTALL_REAL(machine, pocl3());
  INSTALL_REAL(machine, rusticl());
  SKIP_UNLESS(fs::exists(system_library("libLLVM-14.so.1")), "apt install libllvm14");
  machine.set("POCL_KERNEL_CACHE", "0");
  machine.set("MESA_SHADER_CACHE_DISABLE", "true");
  const fs::path program = Machine::copy(target().program("client"), machine.app / "linked");
  machine.tool({"patchelf", "--add-needed", "libLLVM-14.so.1", program});
  const auto story = expect_cleat_answered(machine.execute({program, "kernels", "report"}));
  EXPECT_THAT(story.computed(), ElementsAre(pocl3().platform, "rusticl"));
  EXPECT_THAT(story.driver("pocl3.icd", "reason"),
              AllOf(HasSubstr("RTLD_DEEPBIND"), HasSubstr("libLLVM-14")));
  EXPECT_THAT(story.driver("pocl3.icd", "notes/0/reason"), ContainsRegex("handlers for .*SIGFPE"));
}

TEST_F(Real, Pocl7AndRusticlBothBuildANewKernelInEitherOrder) {
  machine.set("POCL_KERNEL_CACHE", "0");
  machine.set("MESA_SHADER_CACHE_DISABLE", "true");
  for (auto [first, second] : {std::pair(pocl7(), rusticl()), std::pair(rusticl(), pocl7())}) {
    first.name = "a";
    second.name = "b";
    INSTALL_REAL(machine, first);
    INSTALL_REAL(machine, second);
    const auto story = machine.run({"devices", "kernels", "check"});
    EXPECT_THAT(story.computed(), ElementsAre(first.platform, second.platform));
    EXPECT_THAT(story.lines(), Contains("devices 2"));
  }
}

class AllSeven : public Real, public WithParamInterface<unsigned> {};

TEST_P(AllSeven, EveryDeviceWorksExceptOnePocl) {
  std::vector drivers = {pocl3(),     clover(),    rusticl(), oclgrind(),
                         intel_gpu(), intel_cpu(), pocl7()};
  if (GetParam() != 0) std::shuffle(drivers.begin(), drivers.end(), std::mt19937(GetParam()));
  for (size_t index = 0; index < drivers.size(); ++index) {
    drivers[index].name = std::to_string(index) + drivers[index].name;
    INSTALL_REAL(machine, drivers[index]);
  }
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), UnorderedElementsAre(pocl3().platform, "rusticl", "Oclgrind",
                                                       intel_cpu().platform));
    EXPECT_THAT(lines_of(story.log),
                Contains(ContainsRegex("pocl..icd is withheld: it clashes with .pocl")).Times(1));
  }
}

INSTANTIATE_TEST_SUITE_P(Real, AllSeven, Values(0, 1, 2, 3));

TEST(ScratchCaches, ChecksLeaveNoFileInPoclsCache) {
  for (const auto& driver : {pocl3(), pocl7()}) {
    Machine machine;
    INSTALL_REAL(machine, driver);
    machine.unset("POCL_CACHE_DIR");
    const fs::path left = machine.root / ".cache/pocl/cleat-scratch-killed";
    write_file(left / "program.bc", "");
    fs::last_write_time(left, fs::last_write_time(left) - std::chrono::days(2));
    for (int check = 0; check < 2; ++check) EXPECT_EQ(machine.cleat({"check", "--all"}).status, 0);
    EXPECT_TRUE(fs::is_empty(machine.root / ".cache/pocl"));
  }
}

}  // namespace
}  // namespace harness
