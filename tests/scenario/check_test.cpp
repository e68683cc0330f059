// What follows from a check, for the program that made it and for the others.
#include <set>

#include "harness/machine.h"

namespace harness {
namespace {

TEST(AfterACheck, ADriverThatDiedIsInDoubtForEveryProgramUntilItPasses) {
  Machine machine;
  const auto bad = machine.install("bad", fault("segfault", "build"));
  machine.install("good");
  machine.run({"check"});
  for (const char* devices : {"0", "1"}) {
    machine.set("CUDA_VISIBLE_DEVICES", devices);  // another plan each time
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_THAT(story.log, AllOf(HasSubstr("bad.icd is withheld"), HasSubstr("clBuildProgram")));
  }
  bad.configure({});
  const auto builds = [&] { return bad.journal("child build").size(); };
  const size_t before = builds();
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("bad", "good"));
  machine.run({"list"});
  EXPECT_EQ(builds(), before + 1);
  machine.run({"check"});
  machine.run({"list"});
  EXPECT_EQ(builds(), before + 2);
}

TEST(AfterACheck, TheDoubtEndsWhenTheDriversFilesChange) {
  Machine machine;
  machine.install("bad", fault("segfault", "build"));
  machine.run({"check"});
  const auto updated = machine.install("bad", fault("segfault", "build"));
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("bad"));
  EXPECT_THAT(updated.journal("child build"), SizeIs(1));  // the check's
}

TEST(AfterACheck, OneDevicesDeathDoesNotCostTheDriversOthers) {
  Machine machine;
  machine.install("mixed", fault("segfault", "build", {"gpus=1", "fault_on_gpu=1"}));
  EXPECT_THAT(machine.run({"check"}).lines(), Contains("devices 1"));
  const auto story = machine.run({"devices", "kernels"});
  EXPECT_THAT(story.devices(), SizeIs(1));
  EXPECT_THAT(story.computed(), ElementsAre("mixed"));
  EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("of mixed.icd is withheld")));
}

// Follows: device_withheld device_listed_last
TEST(AfterACheck, ADeviceWithAnErrorComesLastAWrongOneGoesAndTheRemedyHidesEither) {
  for (const bool is_wrong : {false, true}) {
    Machine machine;
    machine.install("bad", {"gpus=1", "cpus=0", is_wrong ? "wrong_result=1" : "build_error=-11"});
    machine.install("good");
    machine.run({"check"});
    const auto story = machine.run({"devices"});
    const Strings offered =
        is_wrong ? Strings{"good device"} : Strings{"good device", "bad device"};
    EXPECT_EQ(story.devices(), offered);
    EXPECT_THAT(lines_of(story.log),
                ElementsAre(HasSubstr(is_wrong ? "is withheld" : "is listed last")));
    EXPECT_EQ(machine.run({"devices"}).devices(), offered);
    machine.follow(story.log);
    const auto hidden = machine.run({"devices"});
    EXPECT_THAT(hidden.devices(), ElementsAre("good device"));
    EXPECT_EQ(hidden.log, "");
  }
}

TEST(AfterACheck, ADeviceThatIsBusyOrFullKeepsItsPlace) {
  for (const char* trouble : {"build_error=-2", "build_error=-5"}) {
    Machine machine;
    machine.install("a-busy", {"gpus=1", "cpus=0", trouble});
    machine.install("good");
    machine.run({"check"});
    const auto story = machine.run({"devices"});
    EXPECT_THAT(story.devices(), ElementsAre("a-busy device", "good device"));
    EXPECT_EQ(story.log, "");
  }
}

TEST(AfterACheck, WithinOnePlatformTooADeviceThatFailedComesLast) {
  Machine machine;
  machine.install("d", {"gpus=1", "numbered=1", "build_error=-11", "fault_on_gpu=1"});
  machine.run({"check"});
  EXPECT_THAT(machine.run({"devices"}).devices(), ElementsAre("d1", "d0"));
}

TEST(AfterACheck, EveryPlanIsMadeAgain) {
  Machine machine;
  machine.install("good");
  machine.set("CUDA_VISIBLE_DEVICES", "1");
  machine.run({"list"});
  machine.unset("CUDA_VISIBLE_DEVICES");
  machine.run({"check"});
  machine.set("CUDA_VISIBLE_DEVICES", "1");
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "fresh");
}

TEST(AfterACheck, TheSameProgramIsNotOfferedWhatFailedUnlessEverythingDid) {
  Machine machine;
  machine.install("a-crash", fault("abort", "build"));
  machine.install("b-error", {"build_error=-11"});
  EXPECT_THAT(machine.run({"check", "list"}).platforms(), ElementsAre("b-error"));
  machine.install("c-good");
  machine.install("d-empty", {"cpus=0"});
  machine.set("CLEAT_SKIP_EMPTY", "0");
  EXPECT_THAT(machine.run({"check", "list"}).platforms(), ElementsAre("c-good", "d-empty"));
  // Other programs get it, after those that work.
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("c-good", "b-error", "d-empty"));
}

// Follows: works_alone
TEST(AfterACheck, ADriverThatWorksAloneIsToldSoAndTheRemedyCures) {
  Machine machine;
  machine.install("a", {"mark=A"});
  machine.install("b", fault("abort", "build", {"fault_after=A"}));
  const std::string remedy = machine.run({"check"}).driver("b.icd", "remedy");
  EXPECT_THAT(remedy, Not(HasSubstr("reinstall")));
  EXPECT_THAT(machine.run({"kernels"}).log, HasSubstr(remedy));
  machine.follow(remedy);
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("b"));
}

// Follows: same_device_twice same_device_unchecked
TEST(AfterACheck, TheAdviceOnDuplicatesKeepsTheDriverThatWorks) {
  for (const std::string broken : {"a", "b"}) {
    Machine machine;
    for (const char* name : {"a", "b"}) {
      machine.install(name, {"device=twin", name == broken ? "wrong_result=1" : ""});
    }
    EXPECT_THAT(machine.run({"report"}).json("/notes/0/remedy"), Not(HasSubstr("CLEAT_DRIVERS")));
    machine.follow(machine.run({"check"}).json("/notes/0/remedy"));
    const auto story = machine.run({"list", "kernels"});
    EXPECT_THAT(story.platforms(), ElementsAre(Ne(broken)));
    EXPECT_EQ(story.computed(), story.platforms());
  }
}

TEST(Check, NoKernelIsBuiltTwice) {
  Machine machine;
  const auto driver = machine.install("driver", {"cpus=2", "journal_source=1"});
  for (int run = 0; run < 2; ++run) machine.run({"check"});
  const Strings sources = driver.journal("child source ");
  EXPECT_THAT(std::set(sources.begin(), sources.end()), SizeIs(4));
}

TEST(Rehearsal, OnlyTheQueriesThatNearlyEveryProgramMakesCanWithholdADriver) {
  // Extensions, compute units, memory size and availability; then SVM and the UUID.
  for (const int query : {0x1030, 0x1002, 0x101F, 0x1027, 0x1053, 0x106A}) {
    Machine machine;
    machine.install("driver", fault("segfault", "query " + std::to_string(query), {"uuid=01"}));
    EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(query < 0x1053 ? 0 : 1)) << query;
  }
}

// Follows: crashed exited
TEST(Remedies, LeavingOutACrashingDriverEndsTheWarning) {
  for (const char* kind : {"abort", "exit"}) {
    Machine machine;
    machine.install("it's bad, really", fault(kind, "constructor"));
    machine.install("good");
    machine.follow(machine.run({"list"}).log);
    const auto story = machine.run({"list"});
    EXPECT_THAT(story.platforms(), ElementsAre("good"));
    EXPECT_EQ(story.log, "");
  }
}

TEST(Log, AtDebugTheLastLineBeforeACrashNamesTheCulprit) {
  Machine machine;
  machine.install("a");
  machine.install("b", fault("exit", "constructor", {"fault_where=app"}));
  machine.set("CLEAT_LOG", "debug");
  machine.set("CLEAT_QUIET", "1");
  EXPECT_THAT(lines_of(machine.run({"list"}).log).back(), StartsWith("cleat: b.icd: loading "));
}

}  // namespace
}  // namespace harness
