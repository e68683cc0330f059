// When the guard runs, and when it rehearses.
#include "guard/policy/modes.h"

#include "unit/policy/machines.h"

namespace cleat {
namespace {

TEST(PolicyOnModes, TheGuardIsOffWhereAChildMayNotBeSafe) {
  const std::vector<std::pair<Circumstances, std::string>> rows = {
      {{}, "none"},
      {{.probe = Probe::on_crash}, "none"},
      {{.probe = Probe::off}, "probe_off"},
      {{.is_set_uid = true}, "no_child_when_privileged"},
      {{.is_below_child = true}, "no_child_below_child"},
      {{.confinement = os::Confinement::own_filter}, "confined_by_filter"},
      {{.confinement = os::Confinement::pid_namespace}, "confined_by_namespace"},
      {{.confinement = os::Confinement::unknown}, "confinement_unknown"},
  };
  for (const auto& [process, reason] : rows) {
    EXPECT_EQ(name_of_cause(why_guard_is_off(process)), reason);
  }
}

TEST(PolicyOnModes, WhatEachModeDoes) {
  enum class Also : uint8_t { nothing, strict, privileged, no_marker };
  struct Row {
    Probe probe;
    Purpose purpose;
    Also also;
    std::string does;
  };
  const std::vector<Row> rows = {
      {Probe::automatic, Purpose::program, Also::nothing, "eager, cache"},
      {Probe::automatic, Purpose::check, Also::privileged, "eager, no cache"},
      {Probe::on_crash, Purpose::program, Also::nothing, "waits for trouble, cache"},
      {Probe::on_crash, Purpose::program, Also::strict, "eager, cache"},
      {Probe::on_crash, Purpose::program, Also::no_marker, "eager, cache"},
      {Probe::on_crash, Purpose::choice, Also::nothing, "eager, cache"},
      {Probe::on_crash, Purpose::command, Also::nothing, "eager, cache"},
      {Probe::on_crash, Purpose::check, Also::nothing, "eager, cache"},
      {Probe::always, Purpose::program, Also::nothing, "eager, no cache"},
      {Probe::always, Purpose::check, Also::nothing, "eager, cache"},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    const Row& row = rows[at];
    Settings settings;
    settings.probe = row.probe;
    settings.strict = row.also == Also::strict;
    settings.privileged = row.also == Also::privileged;
    EXPECT_EQ(
        concat({is_eager(settings, row.purpose, row.also != Also::no_marker) ? "eager"
                                                                             : "waits for trouble",
                uses_cache(settings, row.purpose) ? ", cache" : ", no cache"}),
        row.does)
        << "row " << at;
  }
}

TEST(PolicyOnModes, WhatAStartWithNoPlanDoes) {
  const std::vector<std::pair<StartWithoutPlan, PlanStep>> rows = {
      {{}, PlanStep::rehearse},
      {{.is_eager = false}, PlanStep::go_without},
      {{.is_eager = false, .has_doubt = true}, PlanStep::rehearse},
      {{.is_eager = false, .follows_empty_start = true}, PlanStep::rehearse},
      {{.keeps_ending_in_rehearsal = true}, PlanStep::go_without_and_say_why},
      {{.purpose = Purpose::choice, .keeps_ending_in_rehearsal = true},
       PlanStep::go_without_and_say_why},
      {{.purpose = Purpose::command, .keeps_ending_in_rehearsal = true}, PlanStep::rehearse},
  };
  for (size_t at = 0; at < rows.size(); ++at) {
    EXPECT_EQ(step_without_plan(rows[at].first), rows[at].second) << "row " << at;
  }
}

TEST(PolicyOnModes, OnlyAStartThatHadNoPlanAndFoundNoDeviceAsksForOne) {
  Survey survey(inputs_for(1));
  load_with_answer(survey.drivers[0], with_empty_platform().result);
  EXPECT_TRUE(is_empty_start(survey, false, false));
  EXPECT_FALSE(is_empty_start(survey, true, false));
  EXPECT_FALSE(is_empty_start(survey, false, true));
  survey.drivers[0].live.driver.reached = Stage::start;  // so it was not asked
  EXPECT_FALSE(is_empty_start(survey, false, false));

  const Inputs inputs = inputs_for(2, "deny library=d1");
  EXPECT_TRUE(may_be_repairable(inputs.discovery.drivers[0], inputs.rules, false));
  EXPECT_FALSE(may_be_repairable(inputs.discovery.drivers[0], inputs.rules, true));
  EXPECT_FALSE(may_be_repairable(inputs.discovery.drivers[1], inputs.rules, false));
}

}  // namespace
}  // namespace cleat
