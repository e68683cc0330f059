// clChooseDeviceCLEAT, and requirements in terms and rules.
#include "harness/machine.h"

namespace harness {
namespace {

struct Choosing : Test {
  Strings chosen(const Strings& commands) const { return machine.run(commands).after("chose "); }

  Machine machine;
  const Fake cpu = machine.install("cpu");
};

TEST_F(Choosing, ItTriesNoMoreDevicesThanItNeedsAndRemembersAPass) {
  const auto gpu = machine.install("gpu", {"gpus=3", "cpus=0", "numbered=1"});
  EXPECT_THAT(chosen({"choose 0 gpu:1,cpu"}), ElementsAre("gpu1"));
  EXPECT_THAT(gpu.journal("child build"), SizeIs(1));
  EXPECT_THAT(cpu.journal("child build"), IsEmpty());
  const size_t children = gpu.children();
  EXPECT_THAT(chosen({"choose 1 gpu:1,cpu"}), ElementsAre("gpu1"));
  EXPECT_EQ(gpu.children(), children);
  EXPECT_THAT(chosen({"choose 0 cpu,gpu", "choose 0 "}), SizeIs(2));
  EXPECT_THAT(cpu.journal("child build"), SizeIs(1));
}

TEST_F(Choosing, ADeviceThatDoesNotWorkIsPassedOverAndTheReportSaysWhy) {
  for (const auto& [trouble, reason] : {std::pair(fault("abort", "build"), "in clBuildProgram"),
                                        {Options{"wrong_result=1"}, "wrong result"},
                                        {Options{"build_error=-11"}, "returned -11"}}) {
    Options options = trouble;
    options.insert(options.end(), {"gpus=1", "cpus=0"});
    const auto gpu = machine.install("gpu", options);
    const auto story = machine.run({"choose 0 gpu,cpu", "choose 0 gpu", "report"});
    EXPECT_THAT(story.after("chose "), ElementsAre("cpu device", "-1"));
    EXPECT_THAT(story.driver("gpu.icd", "reason"), HasSubstr(reason));
    EXPECT_THAT(story.json("/notes"), HasSubstr("cpu device: no term matches it"));
    gpu.configure({"gpus=1", "cpus=0"});
    EXPECT_THAT(chosen({"choose 0 gpu,cpu"}), ElementsAre("gpu device"));
  }
}

TEST_F(Choosing, WhatItSeesProtectsTheUsersOtherProgramsUntilTheDeviceIsMended) {
  const auto gpu = machine.install("gpu", {"gpus=1", "cpus=0", "wrong_result=1"});
  EXPECT_THAT(chosen({"list", "choose 0 gpu,cpu"}), ElementsAre("cpu device"));
  EXPECT_THAT(machine.run({"devices"}).devices(), ElementsAre("cpu device"));
  gpu.configure({"gpus=1", "cpus=0"});
  EXPECT_THAT(machine.run({"devices"}).devices(), SizeIs(2));
}

TEST_F(Choosing, AfterAFirstCallTheDeviceThatFailedIsNotOffered) {
  for (const char* mode : {"auto", "on-crash", "always"}) {
    machine.set("CLEAT_PROBE", mode);
    for (Options trouble : {fault("abort", "build"), fault("abort", "constructor"),
                            Options{"wrong_result=1"}, Options{"build_error=-11"}}) {
      trouble.insert(trouble.end(), {"gpus=1", "cpus=0"});
      machine.install("gpu", trouble);
      for (int start = 0; start < 2; ++start) {
        const auto story = machine.run({"choose 0 gpu,cpu", "devices"});
        EXPECT_THAT(story.after("chose "), ElementsAre("cpu device")) << mode << " " << trouble[0];
        EXPECT_THAT(story.devices(), ElementsAre("cpu device")) << mode << " " << trouble[0];
      }
    }
  }
}

TEST_F(Choosing, ABusyDeviceIsPassedOverAndStaysOnOffer) {
  const auto gpu = machine.install("gpu", {"gpus=1", "cpus=0", "build_error=-5"});
  const auto story = machine.run({"choose 0 gpu,cpu", "devices"});
  EXPECT_THAT(story.after("chose "), ElementsAre("cpu device"));
  machine.run({"list"});
  EXPECT_THAT(story.devices(), SizeIs(2));
  EXPECT_THAT(gpu.journal("child build"), SizeIs(1));
}

TEST_F(Choosing, AFallbackDriverTakesThePlaceOfAGpuThatFails) {
  write_file(machine.vendors / "app.rules", "fallback platform=cpu");
  for (const char* trouble : {"wrong_result=1", "build_error=-11"}) {
    machine.install("gpu", {"gpus=1", "cpus=0", trouble});
    EXPECT_THAT(chosen({"choose 0 gpu,cpu"}), ElementsAre("cpu device")) << trouble;
  }
}

TEST_F(Choosing, ADriverThatItSawDieIsTriedByProgramsUnderOnCrash) {
  machine.set("CLEAT_PROBE", "on-crash");
  machine.install("bad", fault("abort", "constructor"));
  EXPECT_THAT(chosen({"choose 0 *"}), ElementsAre("cpu device"));
  EXPECT_THAT(machine.run({"devices"}).devices(), ElementsAre("cpu device"));
}

TEST_F(Choosing, ABadTermIsAnError) {
  EXPECT_THAT(chosen({"choose 0 cpu,gpu:x", "choose 0 memory>=much", "choose 0 cpu&"}),
              Each("-30"));
}

TEST_F(Choosing, TheUsersRulesAndVariableStillApply) {
  machine.install("gpu", {"gpus=2", "cpus=0", "numbered=1"});
  write_file(machine.vendors / "site.rules", "hide device=gpu0");
  EXPECT_THAT(chosen({"choose 0 gpu"}), ElementsAre("gpu1"));
  machine.set("CLEAT_DEVICES", "cpu");
  EXPECT_THAT(chosen({"choose 0 gpu", "choose 0 gpu,*"}), ElementsAre("-1", "cpu device"));
}

TEST_F(Choosing, WithoutAChildItGivesTheFirstMatchAndSaysSo) {
  machine.set("CLEAT_PROBE", "off");
  const auto story = machine.run({"choose 0 gpu,cpu", "report"});
  EXPECT_THAT(story.after("chose "), ElementsAre("cpu device"));
  EXPECT_THAT(story.json("/notes"), HasSubstr("given cpu device untested"));
  EXPECT_EQ(cpu.children(), 0);
}

TEST_F(Choosing, TheLimitEndsAnyWaitAndIsHeldAgainstNoDriver) {
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");  // a wait for that would outlast the test
  for (const char* step : {"constructor", "build"}) {
    const auto gpu = machine.install("gpu", fault("hang", step, {"gpus=1", "cpus=0"}));
    if (std::string(step) == "build") machine.run({"list"});
    const auto story = machine.run({"choose 500 gpu", "report"});
    EXPECT_THAT(story.after("chose "), ElementsAre("-1"));
    EXPECT_THAT(story.out, HasSubstr("limit of 500 ms ran out"));
    // Under an emulator, the healthy driver's own start can use up so short a limit.
    if (target().launcher.empty()) {
      EXPECT_NE(story.driver("cpu.icd", "status"), "hung");
    }
    gpu.configure({"gpus=1", "cpus=0"});
    const auto next = machine.run({"kernels", "report"});
    EXPECT_THAT(next.computed(), Contains("gpu"));
    EXPECT_EQ(next.json("/endings") + next.log, "[]");
  }
}

TEST_F(Choosing, AProgramThatRanOutOfTimeCanStillHaveItsDrivers) {
  machine.install("slow", fault("slow", "constructor", {"delay_ms=300"}));
  const auto story = machine.run({"choose 1 *", "list", "choose 0 slow"});
  EXPECT_THAT(story.after("chose "), ElementsAre("-1", "slow device"));
  EXPECT_THAT(story.platforms(), ElementsAre("cpu", "slow"));
}

// As after a suspend. To Cleat, a start that hangs until it is killed is one that aborts.
TEST_F(Choosing, ADriverThatHasBegunToHangCostsOneStart) {
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");  // a wait for that would outlast the test
  EXPECT_THAT(chosen({"choose 0 cpu"}), ElementsAre("cpu device"));
  for (int suspend = 0; suspend < 2; ++suspend) {
    cpu.configure(fault("abort", "constructor"));
    EXPECT_THAT(machine.start_built("client", {"choose 300 cpu"}).wait().after("chose "),
                IsEmpty());
    cpu.configure(fault("hang", "constructor"));
    for (int start = 0; start < 3; ++start) {
      EXPECT_THAT(chosen({"choose 300 cpu"}), ElementsAre("-1"));
    }
    cpu.configure({});
    EXPECT_THAT(chosen({"choose 0 cpu"}), ElementsAre("cpu device"));
  }
}

struct Requirements : Test {
  // Each has 8 GiB.
  Requirements() {
    machine.install("a", {"gpus=1", "cpus=0", "version=OpenCL 1.1 old", "device=R&D memory>1"});
    machine.install("b",
                    {"gpus=2", "cpus=0", "numbered=1", "device_extensions=cl_khr_fp64 cl_APPLE_x"});
    machine.set("OCL_ICD_PLATFORM_SORT", "none");
  }

  Machine machine;
};

TEST_F(Requirements, TermsTakeThemJoinedByAnd) {
  const std::string old = "R&D memory>1";
  const std::map<std::string, Strings> cases = {
      {"gpu&opencl>=1.2&has=cl_khr_fp64&memory>=2G", {"b0", "b1"}},
      {" GPU & OpenCL < 1.2 ", {old}},
      {"has=cl_khr_fp6", {}},
      {"has=cl_apple_x&gpu:1", {"b1"}},
      {"!lacks=cl_khr_fp64", {"b0", "b1"}},
      {"memory>=8GiB&memory<8.001G&b0", {"b0"}},
      {"memory>8192M", {}},
      {"cpu&opencl>=1", {}},
      {old, {old}}};
  for (const auto& [terms, devices] : cases) {
    machine.set("CLEAT_DEVICES", terms);
    EXPECT_EQ(machine.run({"devices"}).devices(), devices) << terms;
  }
}

TEST_F(Requirements, ARemovedDeviceShowsTheConditionThatItMissed) {
  machine.set("CLEAT_DEVICES", "cpu&memory>1K,gpu&opencl>=1.2&memory>=9G");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.driver("a.icd", "platforms/0/devices/0/removed_by"),
              EndsWith("misses opencl>=1.2"));
  EXPECT_THAT(story.driver("b.icd", "platforms/0/devices/0/removed_by"),
              EndsWith("misses memory>=9g"));
  EXPECT_THAT(story.log, HasSubstr("b0 (GPU, which misses memory>=9g)"));
}

TEST_F(Requirements, RulesTakeThemAndNeedNoReason) {
  for (const char* rule :
       {"deny opencl<1.2", "hide lacks=cl_khr_fp64 memory>=1G", "allow has=cl_khr_fp64\ndeny"}) {
    write_file(machine.vendors / "site.rules", rule);
    const auto story = machine.run({"devices"});
    EXPECT_THAT(story.devices(), ElementsAre("b0", "b1")) << rule;
    EXPECT_EQ(story.log, "");
  }
  write_file(machine.vendors / "site.rules",
             "deny memory>lots\ndeny has='a b'\ndeny opencl>new\ndeny memory<9999999T");
  EXPECT_THAT(lines_of(machine.run({"devices"}).log),
              AllOf(SizeIs(4), Each(HasSubstr("rule ignored"))));
}

}  // namespace
}  // namespace harness
