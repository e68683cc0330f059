// CLEAT_PROBE=on-crash: no child, until a program has ended inside a driver or found no device.
#include "harness/machine.h"

namespace harness {
namespace {

struct OnCrash : Test {
  OnCrash() { machine.set("CLEAT_PROBE", "on-crash"); }

  Machine machine;
};

TEST_F(OnCrash, AHealthyMachineNeverGetsAChild) {
  const auto shy = machine.install("shy", fault("abort", "constructor", {"fault_where=child"}));
  const auto empty = machine.install("z-empty", {"cpus=0"});
  for (int start = 0; start < 3; ++start) {
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), ElementsAre("shy"));
    EXPECT_EQ(story.log, "");
  }
  EXPECT_EQ(shy.children() + empty.children(), 0);
}

TEST_F(OnCrash, OneProgramsCrashProtectsAllUntilTheDriverIsMended) {
  for (const char* step : {"constructor", "platform_ids", "device_ids"}) {
    const auto bad = machine.install("bad", fault("abort", step));
    machine.install("good");
    EXPECT_THAT(machine.start_built("client", {"kernels"}).wait().after("computed "), IsEmpty());
    EXPECT_THAT(machine.start_built("fallback", {}).wait().out, HasSubstr("The sum")) << step;
    const auto story = machine.run({"kernels"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_THAT(story.log, HasSubstr("bad.icd is withheld"));
    bad.configure({});
    EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("bad", "good"));
  }
}

TEST_F(OnCrash, ACrashLeadsToAnOrderThatWorks) {
  machine.install("a", {"mark=a"});
  machine.install("b", fault("abort", "constructor", {"fault_after=a"}));
  machine.start_built("client", {"list"}).wait();
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("a", "b"));
  }
}

TEST_F(OnCrash, AStartWithNoDeviceMakesTheNextRehearseOnce) {
  machine.install("absent", {"error=-1001"});
  for (const char* origin : {"none", "fresh", "cached", "cached"}) {
    EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), origin);
  }
}

TEST_F(OnCrash, DevicesThatTheUserHasLeftOutAreNoReasonForAChild) {
  const auto good = machine.install("good");
  machine.set("CLEAT_DEVICES", "gpu");
  for (int start = 0; start < 2; ++start) EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  machine.unset("CLEAT_DEVICES");
  write_file(machine.vendors / "site.rules", "deny platform=good");
  for (int start = 0; start < 2; ++start) EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  EXPECT_EQ(good.children(), 0);
}

TEST_F(OnCrash, AFailedCheckIsADoubt) {
  machine.install("bad", fault("segfault", "build"));
  machine.install("good");
  machine.run({"check"});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
}

TEST_F(OnCrash, ADeathInAnotherProgramsRehearsalIsNone) {
  machine.install("shy", fault("abort", "constructor", {"fault_where=child"}));
  machine.set("CLEAT_PROBE", "auto");
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  machine.set("CLEAT_PROBE", "on-crash");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("shy"));
}

TEST_F(OnCrash, WhereNothingCanBeRememberedItActsAsAuto) {
  machine.install("bad", fault("abort", "constructor"));
  machine.install("good");
  write_file(machine.root / "file", "");
  machine.set_paths("CLEAT_CACHE_DIR", {machine.root / "file/cache"});
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
}

}  // namespace
}  // namespace harness
