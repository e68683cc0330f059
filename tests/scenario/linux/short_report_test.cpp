// What the default report shows, and the switches that it gives.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct ShortReport : MadeUpSystem {
  ShortReport() { machine.set("CLEAT_ADOPT", "0"); }

  std::string remedy_of_only_note() const {
    const auto story = run({"report"});
    EXPECT_THAT(cleat().out, HasSubstr(story.json("/notes/0/remedy")));
    return story.json("/notes/0/remedy");
  }
};

TEST_F(ShortReport, DriversForAbsentHardwareShareALineUnlessNothingElseExplains) {
  install_imitation("libnvidia-opencl.so.1", {"error=-6"});
  install_imitation("libamdocl64.so", {"cpus=0"});
  machine.set("CUDA_VISIBLE_DEVICES", "0");
  EXPECT_THAT(cleat().out, AllOf(HasSubstr("no AMD GPU is present"), Not(HasSubstr("CUDA_"))));
  machine.install("good", fault("take_signals", "device_ids", {"cpus=2"}));
  machine.install("unwanted");
  machine.set("CLEAT_DRIVERS", "!unwanted");
  EXPECT_THAT(cleat().out,
              AllOf(StartsWith("OpenCL is available: 2 devices.\n"
                               "  CPU: good device (good.icd), 2 of them\n"),
                    HasSubstr("Drivers with no device here: amdocl64.icd, nvidia-opencl.icd"),
                    HasSubstr("Drivers that are left out: unwanted.icd\n"), Not(HasSubstr("SIG")),
                    Not(HasSubstr("failed"))));
  EXPECT_THAT(cleat({"--verbose"}).out,
              AllOf(HasSubstr("SIGINT SIGFPE"), HasSubstr("CLEAT_KEEP_SIGNALS=1"),
                    HasSubstr("returned -6"), HasSubstr("excluded by CLEAT_DRIVERS")));
}

TEST_F(ShortReport, ABrokenMachinesReportFitsAHundredColumnsAndKeepsItsCommandsWhole) {
  add_gpu("0000:01:00.0", "10de", "nvidia");
  for (const char* node : {"nvidiactl", "nvidia-uvm"}) add_node(node);
  install_imitation("libnvidia-opencl.so.1", {"error=-1001"});
  machine.install("bad one", fault("abort", "constructor", {"last_words=" + std::string(70, 'x')}));
  const auto story = cleat();
  EXPECT_THAT(story.lines(), Each(SizeIs(Le(100))));
  EXPECT_THAT(story.out,
              AllOf(HasSubstr("sudo modprobe -r nvidia_uvm && sudo modprobe nvidia_uvm\n"),
                    HasSubstr("CLEAT_DRIVERS='!bad one.icd'")));
}

TEST_F(ShortReport, AnUnmetRequirementIsTheHeadline) {
  machine.install("cpu");
  const auto story = cleat({"check", "--require", "cpu,gpu"});
  EXPECT_EQ(story.status, 1);
  EXPECT_EQ(story.lines().at(0), "A requirement is not met: no device that works matches gpu.");
  EXPECT_EQ(cleat({"check", "--json", "--require", "cpu,gpu"}).json("/required"),
            R"([{"met":true,"term":"cpu"},{"met":false,"term":"gpu"}])");
  EXPECT_THAT(cleat({"check", "--require", "cpu"}).out, StartsWith("OpenCL works"));
  EXPECT_THAT(cleat({"check", "--require", "gpu:x"}).out,
              StartsWith("A requirement makes no sense"));
}

// Follows: duplicate_device
TEST_F(ShortReport, AGpuOfferedTwiceUnderTwoNamesCanBeListedOnce) {
  const auto one = machine.install("one");
  const auto other = machine.install("other");
  machine.set("CLEAT_PROBE", "always");
  for (const char* identity : {"uuid=7", "pci=7"}) {
    for (const auto* driver : {&one, &other}) driver->configure({"gpus=1", "cpus=0", identity});
    machine.follow(remedy_of_only_note());
    EXPECT_THAT(run({"devices"}).devices(), ElementsAre("one device")) << identity;
    machine.unset("CLEAT_DEVICES");
  }
  one.configure({"gpus=1", "cpus=0", "device=alike", "pci=1"});
  other.configure({"gpus=1", "cpus=0", "device=alike", "pci=2"});
  EXPECT_THAT(run({"report"}).json("/notes"), Not(HasSubstr("offered by both")));
}

// Follows: cpu_listed_first
TEST_F(ShortReport, ACpuThatAVariablePutsFirstCanBeSortedBehindTheGpu) {
  machine.install("gpu", {"gpus=1", "cpus=0"});
  machine.set_paths("OCL_ICD_FILENAMES", {machine.place("cpu").library});
  ASSERT_THAT(run({"list"}).platforms(), ElementsAre("cpu", "gpu"));
  machine.follow(remedy_of_only_note());
  const auto story = run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("gpu", "cpu"));
  EXPECT_THAT(story.json("/notes"), Not(HasSubstr("OCL_ICD_FILENAMES")));
}

TEST_F(ShortReport, NvidiasDriverThatIsSlowOnlyInItsFirstListingGetsItsOwnAdvice) {
  machine.set("CLEAT_PROBE", "off");
  install_imitation("libnvidia-opencl.so.1",
                    fault("slow", "device_ids", {"gpus=1", "delay_ms=2000", "fault_once=1"}));
  EXPECT_THAT(cleat().out, HasSubstr("nvidia-smi -pm 1"));
}

// Follows: slow_driver
TEST_F(ShortReport, ADriverThatTakesSecondsCanBeLeftOut) {
  machine.install("good");
  machine.install("slow", fault("slow", "constructor", {"delay_ms=2000"}));
  const auto story = cleat();
  EXPECT_THAT(story.out, HasSubstr("slow.icd takes "));
  machine.follow(story.out.substr(story.out.find("slow.icd takes ")));
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("good"));
}

TEST(Switches, TheShortReportShowsSkipEmptyAndHowToMakeAVariableLast) {
  Machine machine;
  machine.install("good");
  machine.install("empty", {"cpus=0"});
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  EXPECT_THAT(machine.cleat().out,
              AllOf(HasSubstr("CLEAT_SKIP_EMPTY=1"), Not(HasSubstr("from an icon"))));
  machine.install("bad", fault("abort", "constructor"));
  EXPECT_THAT(machine.cleat().out,
              AllOf(HasSubstr("from an icon"), HasSubstr(".config/cleat/cleat.conf")));
}

TEST_F(ShortReport, ADriverInUseIsNotCalledLeftOutForItsSecondEntry) {
  machine.register_library("again", machine.install("good").library);
  EXPECT_THAT(cleat().out, AllOf(HasSubstr("good device"), Not(HasSubstr("left out"))));
}

TEST_F(ShortReport, ADeviceThatIsOutOfResourcesMayBeBusy) {
  machine.install("gpu", {"gpus=1", "build_error=-5"});
  EXPECT_THAT(cleat({"check"}).out, HasSubstr("may be busy or full"));
}

TEST_F(ShortReport, ADeviceSaysWhichProgramItIsWithheldFrom) {
  machine.install("good");
  machine.install("gpu", fault("abort", "build", {"gpus=1", "cpus=0"}));
  for (int run = 0; run < 3; ++run) start("client", {"kernels"});
  EXPECT_THAT(cleat().out, HasSubstr("gpu device (gpu.icd), withheld from client"));
}

TEST_F(ShortReport, ALayerThatIsSkippedIsAProblem) {
  machine.install("good");
  machine.set_paths("OPENCL_LAYERS",
                    {machine.root / "gone.so", machine.place("fine", {}, "fake_layer").library});
  EXPECT_THAT(cleat().out,
              AllOf(HasSubstr("Layer gone.so"), Not(ContainsRegex("Layer [^ ]*fine"))));
  EXPECT_THAT(cleat({"--verbose"}).lines(),
              AllOf(Contains(StartsWith("Layer: gone.so is skipped: ")),
                    Contains(AllOf(StartsWith("Layer: "), EndsWith(", fine")))));
}

TEST_F(ShortReport, ACheckNamesAFaultyDeviceBesideAWorkingOneOfItsDriver) {
  machine.install("mixed", fault("segfault", "build", {"gpus=1", "cpus=1", "fault_on_gpu=1"}));
  EXPECT_THAT(cleat({"check"}).out,
              AllOf(HasSubstr("mixed device (mixed.icd)"), HasSubstr("SIGSEGV")));
  EXPECT_THAT(cleat({"check", "--verbose"}).out, HasSubstr("does not work: "));
}

TEST(Endings, BothReportsNameAProgramThatEndedInADriver) {
  Machine machine;
  machine.install("flaky", fault("abort", "build", {"fault_where=app"}));
  EXPECT_NE(machine.start_built("client", {"kernels"}).wait().status, 0);
  for (const Strings& options : {Strings(), Strings{"--verbose"}}) {
    EXPECT_THAT(machine.cleat(options).out,
                ContainsRegex("inside a driver:\n.*client.*clBuildProgram"));
  }
}

}  // namespace
}  // namespace harness
