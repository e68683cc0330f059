// What the cache keeps, and for how long.
#include "guard/policy/keeping.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

TEST(PolicyOnKeeping, APassAnswersADoubt) {
  struct Row {
    Doubt doubt;
    Outcome outcome;
    std::optional<int64_t> seconds;
    bool is_strict = false;
  };
  const std::vector<Row> rows = {
      {DiedInRehearsal{}, {Passed{}}, lifetime::unlimited},
      {Failed{}, {Passed{}}, lifetime::unlimited},
      {EndedInDriver{}, {Passed{}}, lifetime::day},
      {EndedInDriver{}, {Void{}}, std::nullopt},
      {DiedInRehearsal{}, {Void{}}, lifetime::unlimited},
      {DiedInRehearsal{}, {Void{}}, std::nullopt, true},
      {DiedInRehearsal{}, {Fault{}}, std::nullopt},
      {DiedInRehearsal{}, {NoChild{}}, std::nullopt},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(pass_lifetime(rows[at].doubt, rows[at].outcome, rows[at].is_strict), rows[at].seconds)
        << "row " << at;
  }
}

TEST(PolicyOnKeeping, AnEndingGoesOnAsAFailureOnlyIfTheTrialBearsItOut) {
  const EndedInDriver ended{{.program = "app"}, Reach::kernel, true};
  const Withheld gpu{.devices = {"gpu"}};
  EXPECT_FALSE(renewal_of(ended, {Passed{}}, {}, 7));
  EXPECT_FALSE(renewal_of(ended, {Void{}}, {}, 7));

  const Failed fault = renewal_of(ended, {Fault{}}, gpu, 7).value();
  EXPECT_EQ(fault.scope.program, "app");
  EXPECT_EQ(fault.reach, Reach::kernel);
  EXPECT_EQ(fault.withheld, gpu);
  EXPECT_EQ(note_of(fault).cause, Cause::died_in_program);
  EXPECT_TRUE(comes_of_two_endings(fault));
  EXPECT_FALSE(allows_repair(fault)) << "every repair has just been tried";
  EXPECT_TRUE(allows_repair(renewal_of(ended, {Passed{{.binds_deeply = true}}}, {}, 7).value()));
}

TEST(PolicyOnKeeping, OneProgramsFailureFollowsWhatIsWithheld) {
  const Withheld gpu{.devices = {"gpu"}};
  const Failed own{.scope = {.program = "app"}, .since = 3, .withheld = gpu};
  EXPECT_FALSE(renewal_of(own, {Fault{}}, gpu, 7));
  const Failed mended = renewal_of(own, {Passed{}}, {}, 7).value();
  EXPECT_TRUE(mended.withheld.is_nothing());
  EXPECT_EQ(question_of(mended), question_of(own));
  EXPECT_FALSE(renewal_of(Failed{}, {Fault{}}, gpu, 7)) << "that one is every program's";
  EXPECT_FALSE(renewal_of(DiedInRehearsal{}, {Fault{}}, gpu, 7));
}

TEST(PolicyOnKeeping, ADeviceThatIsListedLastIsNotWithheld) {
  const Withheld some = withheld_by({.faults = {{0, 0, "last", {}, Standing::listed_last},
                                                {0, 1, "gone", {}, Standing::withheld}}});
  EXPECT_TRUE(some.includes("gone"));
  EXPECT_FALSE(some.includes("last"));
  EXPECT_TRUE(withheld_by({Use::withhold}).includes("any"));
}

TEST(PolicyOnKeeping, TheListHasOneDoubtOfEachKindAndScopeAndAnEndingsIsSpent) {
  const Doubt ended = EndedInDriver{{"liba"}};
  const Doubt failed = Failed{.scope = {"liba"}, .since = 1};
  const Doubt failed_again = Failed{.scope = {"liba"}, .since = 2};
  Doubts kept;
  for (const auto& doubt : {ended, failed, Doubt(EndedInDriver{{"libb"}}), failed_again}) {
    add_doubt(kept, doubt);
  }
  ASSERT_THAT(kept, testing::SizeIs(3));
  EXPECT_EQ(question_of(kept[0]), question_of(failed_again));
  spend_endings(kept, {ended, failed_again, LoadedLate{}});
  ASSERT_THAT(kept, testing::SizeIs(2));
  EXPECT_EQ(scope_of(kept[1])->library, "libb");
  // A kind that has no scope replaces only its own kind.
  add_doubt(kept, LoadedLate{});
  add_doubt(kept, LoadedLate{});
  EXPECT_THAT(kept, testing::SizeIs(3));
}

TEST(PolicyOnKeeping, APassAnswersOnlyItsOwnQuestion) {
  const Doubts doubts = {
      DiedInRehearsal{},   EndedInDriver{},          EndedInDriver{.reach = Reach::kernel},
      Failed{.since = 1},  Failed{.since = 2},       DeviceAskedFor{"a"},
      DeviceAskedFor{"b"}, EndedInDriver{.since = 1}};
  std::set<std::string> questions;
  for (const auto& doubt : doubts) questions.insert(question_of(doubt));
  EXPECT_EQ(questions.size(), doubts.size());
  EXPECT_EQ(scope_of(DeviceAskedFor{}), nullptr);
}

TEST(PolicyOnKeeping, APlanWithTroubleIsKeptForLess) {
  struct Row {
    PlanEntry entry;
    int64_t seconds;
    bool is_lasting;
    std::string rules{};
    bool is_refused = false;
  };
  const std::vector<Row> rows = {
      {with_cpu(), lifetime::day, true},
      {with_empty_platform(), lifetime::hour, true},
      {with_cpu(), lifetime::hour, true, "deny type=cpu"},
      {that_crashed(), lifetime::hour, false},
      {that_shares_soname(), lifetime::hour, true},
      {{}, lifetime::day, true, "", true},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    Inputs inputs = inputs_for(1, rows[at].rules);
    if (rows[at].is_refused) inputs.discovery.drivers[0].refusal = cause::excluded{};
    const PlanLifetime kept = lifetime_of({rows[at].entry}, inputs);
    EXPECT_EQ(kept.seconds, rows[at].seconds) << "row " << at;
    EXPECT_EQ(kept.is_lasting, rows[at].is_lasting) << "row " << at;
  }
}

TEST(PolicyOnKeeping, AnOldPlanMayNotBeAllThatKeepsADriverOut) {
  const Finding denied = cause::denied{.reason = "", .place = ""};
  const auto is_too_old = [](const Decision& decision, std::string_view rules = {}) {
    Survey survey(inputs_for(1, rules));
    survey.drivers[0].decision = decision;
    return is_too_old_to_rely_on(survey);
  };
  EXPECT_FALSE(is_too_old({Use::load}));
  EXPECT_FALSE(is_too_old({Use::no_hardware}));
  EXPECT_TRUE(is_too_old({Use::unwanted}));
  EXPECT_TRUE(is_too_old({Use::withhold, denied}, "deny type=cpu"));
  EXPECT_FALSE(is_too_old({Use::withhold, denied}, "deny library=d0"));
}

TEST(PolicyOnKeeping, APlanThatADriverContradictsIsForgotten) {
  // d0 was to have a CPU. d1 has not been loaded.
  enum class Other : uint8_t { withheld, about_to_be_loaded, unregistered };
  struct Row {
    PlanEntry now;
    PlanOrigin origin;
    Forget forget;
    Other other = Other::withheld;
    bool is_from_lasting_folder = false;
  };
  const std::vector<Row> rows = {
      {with_cpu(), PlanOrigin::recalled, Forget::nothing},
      {with_gpu(), PlanOrigin::none, Forget::nothing},
      {with_gpu(), PlanOrigin::recalled, Forget::lasting_plan},
      {with_gpu(), PlanOrigin::recalled, Forget::both_plans, Other::withheld, true},
      {with_gpu(), PlanOrigin::recalled, Forget::both_plans, Other::about_to_be_loaded},
      {with_gpu(), PlanOrigin::recalled, Forget::both_plans, Other::unregistered},
      {with_gpu(), PlanOrigin::rehearsed, Forget::lasting_plan, Other::unregistered},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    Survey survey(inputs_for(2));
    survey.drivers[0].forecast = {true, with_cpu().result};
    load_with_answer(survey.drivers[0], row.now.result);
    if (row.other != Other::about_to_be_loaded) survey.drivers[1].decision.use = Use::withhold;
    if (row.other == Other::unregistered) unregister(survey.drivers[1].candidate);
    EXPECT_EQ(plans_to_forget(survey, row.origin, row.is_from_lasting_folder), row.forget)
        << "row " << at;
  }
}

}  // namespace
}  // namespace cleat
