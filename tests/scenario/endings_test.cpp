// Programs that end inside a driver's call, after the devices are listed.
#include "harness/machine.h"

namespace harness {
namespace {

class FirstCall : public TestWithParam<std::pair<const char*, const char*>> {};

TEST_P(FirstCall, ACrashCostsItsDeviceByTheThirdStartAndIsListed) {
  const auto& [step, call] = GetParam();
  Machine machine;
  machine.install("d", fault("segfault", step, {"gpus=1", "numbered=1", "fault_on_gpu=1"}));
  machine.install("good");
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.start_built("client", {"kernels_everywhere"}).wait().after("computed "),
                IsEmpty());
  }
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({"kernels_everywhere", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("d1", "good device"));
    EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("d0 of d.icd is withheld")));
    EXPECT_THAT(story.json("/endings/0/program"), HasSubstr("client"));
    EXPECT_EQ(story.json("/endings/0/driver"), "d.icd");
    EXPECT_THAT(story.json("/endings/0/call"), StartsWith(call));
  }
}

INSTANTIATE_TEST_SUITE_P(Endings, FirstCall,
                         Values(std::pair("context", "clCreateContext"),
                                std::pair("queue", "clCreateCommandQueue"),
                                std::pair("build", "clBuildProgram")),
                         [](const auto& test) { return test.param.first; });

TEST(Endings, AProgramThatIsEndedDuringASlowBuildLosesNothingHoweverOften) {
  Machine machine;
  const auto driver = machine.install("slow");
  for (int start = 0; start < 4; ++start) {
    // To Cleat, this is the same as Ctrl-C: the call never returns.
    driver.configure(fault("abort", "build", {"fault_where=app"}));
    const auto story = machine.start_built("client", {"list", "kernels"}).wait();
    EXPECT_THAT(story.after("platform "), ElementsAre("slow"));
    EXPECT_EQ(story.log.find("cleat:") != std::string::npos, start == 3) << story.log;
  }
  driver.configure({});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("slow"));
  const size_t trials = driver.children();
  machine.run({"kernels"});
  EXPECT_EQ(driver.children(), trials);
}

TEST(Endings, OneInterruptedBuildCostsTheNextStartNoChild) {
  Machine machine;
  const auto driver = machine.install("slow", fault("abort", "build", {"fault_where=app"}));
  machine.start_built("client", {"kernels"}).wait();
  driver.configure({});
  EXPECT_EQ(machine.run({"kernels", "report"}).json("/endings/0/call"), "clBuildProgram");
  EXPECT_EQ(driver.children(), 1);
}

TEST(Endings, ABuildWithNoListOfDevicesIsWatchedHoweverManyCameBefore) {
  Machine machine;
  machine.install("a-many", {"gpus=40"});
  machine.install("bad", fault("segfault", "build"));
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  for (int start = 0; start < 2; ++start) {
    machine.start_built("client", {"kernels_everywhere"}).wait();
  }
  EXPECT_THAT(machine.run({"kernels_everywhere"}).computed(), SizeIs(41));

  machine.install("bad", {"traps=clCompileProgram"});
  machine.start_built("client", {"use 1", "clCompileProgram program 0 0 0 0 0 0 0 0"}).wait();
  EXPECT_EQ(machine.run({"report"}).json("/endings/0/call"), "clCompileProgram");
}

TEST(Endings, AProgramThatEndsWellLeavesNone) {
  Machine machine;
  machine.install("good");
  machine.run({"kernels"});
  EXPECT_EQ(machine.run({"report"}).json("/endings"), "[]");
}

// As a failed assertion does on ARM.
TEST(Endings, ADriverThatEndsInATrapEndsNoProgram) {
  Machine machine;
  machine.install("bad", fault("trap", "platform_ids"));
  machine.install("good");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_THAT(story.log, AnyOf(HasSubstr("SIGTRAP"), HasSubstr("a breakpoint")));
}

// As by a time limit that leaves room for a load, but not for a trial before it.
TEST(Endings, AProgramThatKeepsBeingEndedInAHealthyDriverGetsOneTrial) {
  Machine machine;
  const auto driver = machine.install("slow", fault("abort", "constructor", {"fault_where=app"}));
  for (int start = 0; start < 4; ++start) machine.start_built("client", {"list"}).wait();
  EXPECT_EQ(driver.children(), 2) << "the rehearsal, and the trial";
}

}  // namespace
}  // namespace harness
