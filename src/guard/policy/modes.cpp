#include "guard/policy/modes.h"

#include <algorithm>

#include "loader/loading/decisions.h"

namespace cleat {

Finding why_guard_is_off(const Circumstances& process) {
  if (process.probe == Probe::off) return cause::probe_off{};
  if (process.is_set_uid) return cause::no_child_when_privileged{};
  // Its rehearsal might start the same driver again, or wait for the one that is waiting for it.
  if (process.is_below_child) return cause::no_child_below_child{};
  switch (process.confinement) {
    case os::Confinement::own_filter:
      return cause::confined_by_filter{};
    case os::Confinement::pid_namespace:
      return cause::confined_by_namespace{};
    case os::Confinement::unknown:
      return cause::confinement_unknown{};
    default:
      return {};
  }
}

bool is_eager(const Settings& settings, Purpose purpose, bool has_marker) {
  if (!has_marker) return true;  // no crash would ever be noticed
  // CLEAT_STRICT loads only what has been rehearsed.
  return settings.probe != Probe::on_crash || settings.strict || purpose != Purpose::program;
}

bool uses_cache(const Settings& settings, Purpose purpose) {
  if (settings.privileged) return false;
  // What a check finds is for the user's other programs too.
  return settings.probe != Probe::always || purpose == Purpose::check;
}

PlanStep step_without_plan(const StartWithoutPlan& start) {
  if (!start.is_eager && !start.has_doubt && !start.follows_empty_start) {
    return PlanStep::go_without;
  }
  const bool is_program = start.purpose == Purpose::program || start.purpose == Purpose::choice;
  if (start.keeps_ending_in_rehearsal && is_program) return PlanStep::go_without_and_say_why;
  return PlanStep::rehearse;
}

bool is_empty_start(const Survey& survey, bool is_eager, bool had_plan) {
  return !is_eager && !had_plan && std::ranges::none_of(survey.drivers, seems_to_have_device);
}

bool may_be_repairable(const Candidate& driver, const Rules& rules, bool lacks_hardware) {
  if (refusal_of(driver, rules)) return false;
  return !lacks_hardware;
}

}  // namespace cleat
