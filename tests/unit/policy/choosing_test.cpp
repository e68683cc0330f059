// What follows from the trial of one device that a program has asked for.
#include "guard/policy/choosing.h"

#include "unit/policy/words.h"

namespace cleat {
namespace {

TEST(PolicyOnChoosing, WhatATrialShowsAndWhichDoubtItLeaves) {
  using enum Kernel;
  struct Row {
    Outcome outcome;
    std::string shows;
    bool is_loaded = false;
  };
  const std::vector<Row> rows = {
      {{Passed{}, listing_of({right})}, "works"},
      {{Passed{}, listing_of({busy})}, "call_failed"},
      {{Fault{}, listing_of({error})}, "call_failed, doubt as far as a kernel"},
      {{Fault{}, listing_of({wrong})}, "wrong_result, doubt as far as a kernel", true},
      {{Fault{a_crash()}, listing_of({crash})}, "crashed, doubt as far as a kernel"},
      {{Fault{a_crash()}}, "crashed, doubt as far as listing"},
      // The driver works in the program, and may serve only one process.
      {{Fault{a_crash()}}, "untested", true},
      {{Void{}, listing_of({not_run})}, "untested"},
      {{NoChild{}}, "untested"},
      // The driver has other devices than the plan says.
      {{Passed{}, listing_of({not_run, right})}, "untested"},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    const auto test = test_shown_by(row.outcome, "d0", row.is_loaded);
    std::string words = test.fault ? name_of_cause(test.fault) : "works";
    if (!test.took_place) words = "untested";
    if (const auto doubt = doubt_from_choice("liba", row.outcome, row.is_loaded, 1)) {
      EXPECT_TRUE(doubt->scope.is_for_all_programs());
      words += ", doubt as far as " + in_words(doubt->reach);
    }
    EXPECT_EQ(words, row.shows) << "row " << at;
  }
}

TEST(PolicyOnChoosing, AStepGetsTwoFifthsOfTheLimit) {
  EXPECT_EQ(share_of(10'000, 30'000), 4000);
  EXPECT_EQ(share_of(1000, 30'000), 500);
  EXPECT_EQ(share_of(500, 30'000), std::nullopt);
  EXPECT_EQ(share_of(0, 30'000), std::nullopt);
  EXPECT_EQ(share_of(10'000, 3000), std::nullopt);
}

}  // namespace
}  // namespace cleat
