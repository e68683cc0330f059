#include "guard/policy/keeping.h"

#include <algorithm>

#include "guard/policy/by_plan.h"
#include "loader/loading/decisions.h"

namespace cleat {
namespace {

std::optional<Failed> failure_after(const EndedInDriver& ended, const Outcome& outcome,
                                    const Withheld& withheld, uint64_t now) {
  // A repair must be made at every start, so its doubt has to stay too.
  const bool is_repaired = bool{outcome.repair()};
  if (!outcome.is<Fault>() && !is_repaired) return std::nullopt;
  return Failed{.scope = ended.scope,
                .reach = ended.reach,
                .followed_two_endings = ended.is_second_in_a_row,
                .since = now,
                .may_repair = is_repaired,
                .note = note_of(ended),
                .withheld = withheld};
}

// Whether the entry may be wrong before long, as when a GPU was busy or its module not yet loaded.
// Most machines have a driver with no device, so most plans are looked at again each hour.
bool is_in_trouble(const PlanEntry& entry, const Candidate& driver, const Rules& rules) {
  if (driver.refusal) return false;
  if (entry.fault || device_count(entry.result.platforms) == 0) return true;
  return bool{forecast_denial(rules, driver.library, entry.result.platforms)};
}

bool rests_on_plan_alone(const DriverRecord& driver, const Rules& rules) {
  if (driver.is(Use::unwanted)) return true;
  if (driver.decision.reason.cause != Cause::denied) return false;
  return !refusal_of(driver.candidate, rules);  // its name alone would not have denied it
}

// A new plan might have it loaded, or adopted.
bool was_left_by_plan(const DriverRecord& driver) {
  return !driver.was_opened() && (driver.is(Use::load) || is_unregistered(driver.candidate));
}

}  // namespace

Withheld withheld_by(const Decision& decision) {
  Withheld withheld{.is_whole_driver = decision.use == Use::withhold};
  for (const auto& device : decision.faults) {
    if (device.standing == Standing::withheld) withheld.devices.push_back(device.name);
  }
  return withheld;
}

std::optional<Failed> renewal_of(const Doubt& doubt, const Outcome& outcome,
                                 const Withheld& withheld, uint64_t now) {
  if (const auto* ended = std::get_if<EndedInDriver>(&doubt)) {
    return failure_after(*ended, outcome, withheld, now);
  }
  const auto* failed = std::get_if<Failed>(&doubt);
  if (failed == nullptr || failed->scope.is_for_all_programs() || failed->withheld == withheld) {
    return std::nullopt;
  }
  Failed updated = *failed;
  updated.withheld = withheld;
  return updated;
}

std::optional<int64_t> pass_lifetime(const Doubt& doubt, const Outcome& outcome, bool is_strict) {
  const bool counts_as_pass = outcome.is<Passed>() || (outcome.is<Void>() && !is_strict);
  if (!counts_as_pass) return std::nullopt;
  if (!is_a<EndedInDriver>(doubt)) return lifetime::of_pass;
  if (outcome.is<Void>()) return std::nullopt;  // a second ending would show the death to be real
  return lifetime::of_pass_after_ending;
}

PlanLifetime lifetime_of(const Plan& plan, const Inputs& inputs) {
  PlanLifetime kept{lifetime::of_healthy_plan, true};
  for (size_t at = 0; at < plan.size(); ++at) {
    if (is_in_trouble(plan[at], inputs.discovery.drivers[at], inputs.rules)) {
      kept.seconds = lifetime::of_plan_with_trouble;
    }
    // A death may have a passing cause. A clash of sonames has not.
    if (plan[at].fault && !plan[at].shares_soname) kept.is_lasting = false;
  }
  return kept;
}

bool is_too_old_to_rely_on(const Survey& survey) {
  return std::ranges::any_of(survey.drivers, [&](const DriverRecord& driver) {
    return rests_on_plan_alone(driver, survey.inputs.rules);
  });
}

Forget plans_to_forget(const Survey& survey, PlanOrigin origin, bool is_from_lasting_folder) {
  if (origin == PlanOrigin::none || std::ranges::none_of(survey.drivers, contradicts_forecast)) {
    return Forget::nothing;
  }
  if (is_from_lasting_folder) return Forget::both_plans;
  // The login's plan stays unless it has kept a driver from loading. Otherwise a GPU that is often
  // busy would cost a rehearsal at every other start.
  const bool has_cost_a_driver =
      origin == PlanOrigin::recalled && std::ranges::any_of(survey.drivers, was_left_by_plan);
  return has_cost_a_driver ? Forget::both_plans : Forget::lasting_plan;
}

}  // namespace cleat
