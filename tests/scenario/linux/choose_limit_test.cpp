// How clChooseDeviceCLEAT shares its time limit among the drivers.
#include "harness/machine.h"

namespace harness {
namespace {

struct TimeLimit : Test {
  // A wait for the usual time-out would outlast the test.
  TimeLimit() { machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000"); }

  Fake install_gpu(const std::string& kind, const std::string& step, Options more = {}) const {
    more.insert(more.begin(), {"gpus=1", "cpus=0"});
    return machine.install("gpu", fault(kind, step, more));
  }

  static std::string choose(const std::string& terms) { return "choose 5000 " + terms; }
  static std::string took(int milliseconds) {
    return "took " + std::to_string(milliseconds) + " ms";
  }

  Machine machine;
  const Fake cpu = machine.install("cpu");
};

TEST_F(TimeLimit, AGpuThatHangsWhileItLoadsGivesTheCpuAndLaterCostsLess) {
  install_gpu("hang", "constructor");
  for (const int waited : {2000, 500}) {
    const auto story = machine.run({choose("gpu,cpu"), "devices", "report"});
    EXPECT_THAT(story.after("chose "), ElementsAre("cpu device"));
    EXPECT_THAT(story.devices(), ElementsAre("cpu device"));
    EXPECT_EQ(story.driver("gpu.icd", "status"), "hung");
    EXPECT_THAT(story.log, HasSubstr(took(waited)));
  }
}

TEST_F(TimeLimit, SoDoesOneThatHangsInItsBuild) {
  install_gpu("hang", "build");
  for (const int waited : {2000, 1000}) {
    const auto story = machine.run({choose("gpu,cpu")});
    EXPECT_THAT(story.after("chose "), ElementsAre("cpu device"));
    EXPECT_THAT(story.log, HasSubstr(took(waited)));
  }
}

TEST_F(TimeLimit, SoDoManyThatHangInTheirContexts) {
  // Each further one costs a child's start, which a sanitizer makes slow.
  install_gpu("hang", "context", {target().sanitized ? "gpus=4" : "gpus=16", "numbered=1"});
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.run({"choose 15000 gpu,cpu"}).after("chose "), ElementsAre("cpu device"));
  }
}

TEST_F(TimeLimit, SoDoesOneThatHangsAfterThePlatformsHaveBeenListed) {
  install_gpu("hang", "build");
  EXPECT_THAT(machine.run({"list", choose("gpu,cpu")}).after("chose "), ElementsAre("cpu device"));
}

TEST_F(TimeLimit, AHealthyGpuThatNeedsAThirdOfItIsChosen) {
  install_gpu("slow", "constructor", {"delay_ms=3334", "fault_where=child"});
  EXPECT_THAT(machine.run({"choose 10000 gpu,cpu"}).after("chose "), ElementsAre("gpu device"));
}

TEST_F(TimeLimit, ASlowerOneGetsTheRestIfNoOtherDeviceWorks) {
  install_gpu("slow", "build", {"delay_ms=4100"});
  cpu.configure({"wrong_result=1"});
  const auto story = machine.run({"choose 10000 gpu,cpu"});
  EXPECT_THAT(story.after("chose "), ElementsAre("gpu device"));
}

TEST_F(TimeLimit, ADriverThatWasCutShortIsLostToNoOtherProgram) {
  install_gpu("slow", "constructor", {"delay_ms=2500", "fault_where=child"});
  EXPECT_THAT(machine.run({choose("gpu,cpu")}).after("chose "), ElementsAre("cpu device"));
  EXPECT_THAT(machine.run({"devices"}).devices(), ElementsAre("gpu device", "cpu device"));
}

TEST_F(TimeLimit, NorToThisOneIfItGetsNoDevice) {
  install_gpu("slow", "constructor", {"delay_ms=3200", "fault_where=child"});
  const auto story = machine.run({choose("gpu"), "devices"});
  EXPECT_THAT(story.after("chose "), ElementsAre("-1"));
  EXPECT_THAT(story.devices(), ElementsAre("gpu device", "cpu device"));
}

}  // namespace
}  // namespace harness
