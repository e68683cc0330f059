// Which platforms are listed, and which drivers are asked for their devices to settle that.
#include "harness/machine.h"

namespace harness {
namespace {

struct Listing : Test {
  // Windows sorts only on request.
  Listing() {
    if (target().windows) machine.set("OCL_ICD_PLATFORM_SORT", "devices");
  }

  void expect_in_every_mode(const Strings& platforms) {
    for (const char* mode : {"off", "on-crash", "auto", "auto"}) {
      machine.set("CLEAT_PROBE", mode);
      EXPECT_EQ(machine.run({"list"}).platforms(), platforms) << mode;
    }
  }

  Machine machine;
};

TEST_F(Listing, AnEmptyPlatformIsLeftOutAndTheReportStillNamesIt) {
  machine.install("empty", {"cpus=0"});
  machine.install("good");
  expect_in_every_mode({"good"});
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("empty.icd", "status"), "no-devices");
  EXPECT_EQ(story.driver("empty.icd", "offered"), "false");
  EXPECT_EQ(story.driver("empty.icd", "platforms/0/name"), "empty");
  // A plain build has a note that it has no guard.
  EXPECT_THAT(story.json("/notes"), Not(HasSubstr("empty")));

  write_file(machine.vendors / "site.rules", "prefer platform=good");
  expect_in_every_mode({"good"});
}

TEST_F(Listing, SkipEmptyZeroListsThemAll) {
  machine.install("empty", {"cpus=0"});
  machine.install("good");
  machine.set("CLEAT_SKIP_EMPTY", "0");
  expect_in_every_mode({"good", "empty"});
}

TEST_F(Listing, TheyStayIfNoPlatformHasADevice) {
  machine.install("empty", {"cpus=0"});
  machine.install("vacant", {"cpus=0"});
  expect_in_every_mode({"empty", "vacant"});
  machine.set("CLEAT_SKIP_EMPTY", "1");
  expect_in_every_mode({"empty", "vacant"});
}

TEST_F(Listing, TheyStayWhereNothingIsSortedUnlessSkipEmptyIsOne) {
  machine.install("empty", {"cpus=0"});
  machine.install("good");
  machine.install("vacant", {"cpus=0"});
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  expect_in_every_mode({"empty", "good", "vacant"});
  EXPECT_EQ(machine.run({"report"}).driver("vacant.icd", "offered"), "true");
  machine.set("CLEAT_SKIP_EMPTY", "1");
  expect_in_every_mode({"good"});
}

TEST_F(Listing, OneThatTheUserHasPutFirstKeepsTheOthersIndices) {
  machine.install("good");
  machine.install("vacant", {"cpus=0"});
  machine.install("empty", {"cpus=0"});
  machine.set("CLEAT_DRIVERS", "empty*,*");
  expect_in_every_mode({"empty", "good"});

  machine.unset("CLEAT_DRIVERS");
  machine.unset("OCL_ICD_PLATFORM_SORT");
  machine.set("OCL_ICD_FILENAMES", machine.place("named", {"cpus=0"}).spelled());
  expect_in_every_mode(target().windows ? Strings{"named", "empty", "good", "vacant"}
                                        : Strings{"named", "good"});
}

TEST_F(Listing, StrictModeKeepsThem) {
  machine.install("empty", {"cpus=0"});
  machine.install("good");
  machine.set("CLEAT_STRICT", "1");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good", "empty"));
}

TEST_F(Listing, APlatformThatWasEmptyOnlyInThePlanIsListed) {
  const auto gpu = machine.install("gpu", {"cpus=0"});
  machine.install("cpu");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("cpu"));
  gpu.configure({"gpus=1"});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu", "cpu"));
}

TEST_F(Listing, TheOnlyPlatformIsNotAskedForItsDevices) {
  const auto good = machine.install("good");
  machine.install("absent", {"error=-6"});
  expect_in_every_mode({"good"});
  machine.set("CLEAT_SKIP_EMPTY", "1");
  expect_in_every_mode({"good"});
  EXPECT_THAT(good.did_in_app(), AllOf(Contains("platform_ids"), Not(Contains("device_ids"))));
}

TEST_F(Listing, NoDriverIsAskedForItsDevicesWhereNothingIsSorted) {
  const auto good = machine.install("good");
  const auto other = machine.install("other");
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  expect_in_every_mode({"good", "other"});
  for (const auto& driver : {good, other}) {
    EXPECT_THAT(driver.did_in_app(), Not(Contains("device_ids")));
  }
}

struct StackedDriver : Listing {
  StackedDriver() {
    machine.install("base", {"gpus=1"});
    machine.install("upper", {"stacked=" + machine.place("runtime").spelled()});
    // A thread that waited for start-up would now outlast the test, and not give up.
    machine.set("CLEAT_PROBE_TIMEOUT_MS", "3600000");
  }
};

TEST_F(StackedDriver, ItsWorkerMayUseAnotherPlatformDuringStartUp) {
  expect_in_every_mode({"base", "upper"});
  machine.set("CLEAT_SKIP_EMPTY", "1");
  expect_in_every_mode({"base", "upper"});
}

TEST_F(StackedDriver, RulesAndTermsDoNotCostItItsDevices) {
  write_file(machine.vendors / "site.rules", "prefer platform=upper\ndeny version<1");
  expect_in_every_mode({"upper", "base"});
  machine.set("CLEAT_DEVICES", "upper");
  expect_in_every_mode({"upper"});
}

TEST_F(StackedDriver, ItMayBeFoundBeforeTheDriverThatItIsBuiltOn) {
  fs::rename(machine.vendors / "upper.icd", machine.vendors / "a.icd");
  write_file(machine.vendors / "site.rules", "hide device=llvmpipe*");
  expect_in_every_mode({"base", "upper"});
}

TEST_F(StackedDriver, ItIsNotShownADeniedDriver) {
  write_file(machine.vendors / "site.rules", "deny type=gpu");
  machine.set("CLEAT_PROBE", "off");
  EXPECT_THAT(machine.run({"devices"}).devices(), IsEmpty());
}

}  // namespace
}  // namespace harness
