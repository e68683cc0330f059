// The decision to load a driver or withhold it.
#include "loading/admission.h"

#include <gtest/gtest.h>

namespace cleat {
namespace {

Cause decision(const Finding& withheld, const Situation& situation, bool rehearsed = true) {
  DriverPlan planned;
  planned.rehearsed = rehearsed;
  planned.withheld = withheld;
  return reason_to_withhold(planned, situation).cause;
}

TEST(Admission, ADeathWithholdsUnlessTheDriverIsMappedAlready) {
  const Finding death = cause::vanished{.call = "", .words = ""};
  EXPECT_EQ(decision(death, {}), Cause::vanished);
  EXPECT_EQ(decision(death, {.is_mapped = true}), Cause::none);
}

TEST(Admission, ADenialAlwaysHolds) {
  EXPECT_EQ(decision(cause::denied{.reason = "", .place = ""}, {.is_mapped = true}), Cause::denied);
}

TEST(Admission, AClashIsVoidWithoutItsWinner) {
  EXPECT_EQ(decision(cause::clash{"other"}, {.rival_opened = true}), Cause::clash);
  EXPECT_EQ(decision(cause::clash{"other"}, {}), Cause::none);
}

TEST(Admission, WhatWasNotRehearsedLoadsUnlessStrictOrInstalledTwice) {
  EXPECT_EQ(decision({}, {}, false), Cause::none);
  EXPECT_EQ(decision({}, {.strict = true}, false), Cause::not_rehearsed);
  EXPECT_EQ(decision({}, {.namesake = "other"}, false), Cause::superseded);
  EXPECT_EQ(decision({}, {.namesake = "other"}, true), Cause::none);
}

}  // namespace
}  // namespace cleat
