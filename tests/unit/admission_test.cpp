// The decision to load a driver or withhold it.
#include "loading/admission.h"

#include <gtest/gtest.h>

namespace cleat {
namespace {

Cause decision(const Finding& withheld, const Situation& situation, bool rehearsed = true,
               Ground ground = Ground::settled, const Finding& failure = {}) {
  DriverPlan planned;
  planned.rehearsed = rehearsed;
  planned.withheld = withheld;
  planned.ground = ground;
  planned.result.failure = failure;
  return reason_to_withhold(planned, situation).cause;
}

TEST(Admission, ADeathThatWasUpheldAndADenialWithhold) {
  EXPECT_EQ(decision(cause::vanished{.call = "", .words = ""}, {}), Cause::vanished);
  EXPECT_EQ(decision(cause::denied{.reason = "", .place = ""}, {}), Cause::denied);
}

TEST(Admission, ASharedNameIsHarmlessWithoutItsWinner) {
  EXPECT_EQ(decision(cause::clash{"other"}, {.rival_opened = true}, true, Ground::shared_name),
            Cause::clash);
  EXPECT_EQ(decision(cause::clash{"other"}, {}, true, Ground::shared_name), Cause::none);
}

TEST(Admission, AnErrorNeverWithholdsAndOnlyADriverThatWasAskedIsSkippedAsEmpty) {
  const Finding error = cause::driver_error{.call = "", .code = ""};
  EXPECT_EQ(decision({}, {.strict = true}, true, Ground::settled, error), Cause::none);
  EXPECT_EQ(decision({}, {.skip_empty = true}, true, Ground::settled, error),
            Cause::no_device_not_loaded);
  EXPECT_EQ(decision({}, {.skip_empty = true}, true, Ground::settled, cause::open_failed{""}),
            Cause::none);
}

TEST(Admission, WhatWasNotRehearsedLoadsUnlessStrictOrInstalledTwice) {
  EXPECT_EQ(decision({}, {}, false), Cause::none);
  EXPECT_EQ(decision({}, {.strict = true}, false), Cause::not_rehearsed);
  EXPECT_EQ(decision({}, {.namesake = "other"}, false), Cause::superseded);
  EXPECT_EQ(decision({}, {.namesake = "other"}, true), Cause::none);
}

}  // namespace
}  // namespace cleat
