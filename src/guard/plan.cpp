// Getting the plan: from the cache, or by a rehearsal.
#include <algorithm>

#include "guard/cache/history.h"
#include "guard/cache/plan_files.h"
#include "guard/cache/plans.h"
#include "guard/hardware.h"
#include "guard/policy/by_plan.h"
#include "guard/policy/keeping.h"
#include "guard/rehearsal/planner.h"
#include "guard/state.h"
#include "loader/loading/decisions.h"
#include "os/path.h"

namespace cleat::guard {
namespace {

// No trial can foresee a library that the program opens after start-up, so the report names this
// one.
void note_llvm(PlanEntry& entry) {
  for (const auto& library : entry.libraries) {
    if (!file_name(library.path).starts_with("libLLVM")) continue;
    return entry.result.notes.push_back(cause::brings_llvm{library.path});
  }
}

// The second sign that a driver can have no device, which does not rest on the plan.
std::vector<bool> drivers_without_hardware(const Inputs& inputs, const Plan& plan) {
  HardwareProbe hardware(inputs.settings.environment);
  std::vector<bool> lacking(plan.size());
  for (size_t at = 0; at < plan.size(); ++at) {
    lacking[at] = plan[at].has_passed() && answered_without_device(plan[at].result) &&
                  hardware.is_absent_for(inputs.discovery.drivers[at].library);
  }
  return lacking;
}

void use_plan(Plan plan, Survey& survey) {
  State& state = *survey.guard_state;
  state.plan = std::move(plan);
  // Under on-crash, an unregistered driver that died would not be tried again, so it is not
  // adopted.
  for (auto& entry : state.plan) entry.is_adoptable &= state.rehearses || !entry.fault;
  follow_plan(survey, state.plan, drivers_without_hardware(survey.inputs, state.plan));
  for (size_t at = 0; at < state.plan.size(); ++at)
    state.account.drivers[at].repairs = state.plan[at].repairs;
}

void drop_plan(Survey& survey) {
  for (auto& driver : survey.drivers) {
    driver.position = 0;
    driver.forecast = {};
  }
  for (auto& driver : account_in(survey).drivers) driver.repairs = {};
  decide_by_rules(survey);
  survey.guard_state->plan = Plan(survey.drivers.size());
}

}  // namespace

bool recall_plan(Survey& survey, PlanCache& plans) {
  auto plan = plans.recall();
  if (!plan) return false;
  use_plan(std::move(plan->drivers), survey);
  if (plan->is_old && is_too_old_to_rely_on(survey)) {
    drop_plan(survey);
    return false;
  }
  survey.guard_state->plan_is_old = plan->is_old;
  account_in(survey).origin = PlanOrigin::recalled;
  survey.is_advised_to_bind_at_once = true;
  for (auto& driver : survey.drivers) {
    driver.warns_of_wait =
        is_unregistered(driver.candidate) && driver.forecast.milliseconds >= long_wait_ms;
  }
  account_in(survey).plan_file = plans.file();
  return true;
}

Interruption make_plan(Survey& survey, Cache& cache, ChildRunner& runner) {
  const Inputs& inputs = survey.inputs;
  const auto& drivers = inputs.discovery.drivers;
  // Before the rehearsal, so that a change during it makes the plan stale.
  PlanCache plans(cache, inputs);
  Strings libraries;
  for (const auto& driver : drivers) {
    if (!refusal_of(driver, inputs.rules)) libraries.push_back(driver.library);
  }
  FileWatch watch(libraries, inputs.host);
  runner.meanwhile = [&, is_first = true]() mutable {
    cache.show_progress();
    if (std::exchange(is_first, false)) watch.add_dependencies();
  };
  Plan plan = rehearse(runner, inputs, survey.guard_state->is_check);
  runner.meanwhile = nullptr;
  if (runner.interruption) return runner.interruption;
  survey.guard_state->why_no_child = runner.unavailable;
  for (size_t at = 0; at < plan.size(); ++at) {
    if (!plan[at].was_rehearsed) continue;
    plan[at].libraries = libraries_that_may_clash(
        drivers[at].library, watch.libraries_of(drivers[at].library, runner.libraries_seen));
    note_llvm(plan[at]);
    if (plan[at].fault.cause == Cause::hung) {
      DriverHistory(cache, inputs, drivers[at], plan[at], {}).note_hang();
    }
  }
  if (!runner.unavailable) {
    account_in(survey).origin = PlanOrigin::rehearsed;
    survey.is_advised_to_bind_at_once = true;
    PlanFiles files = watch.files_with(runner.libraries_seen);
    if (cache && !plans.keep({false, std::move(files.sought), std::move(files.on_path), plan},
                             files.watched)) {
      account_in(survey).findings.push_back(cache.why_unwritable());
    }
    account_in(survey).plan_file = plans.file();
  }
  drop_plan(survey);
  use_plan(std::move(plan), survey);
  return {};
}

void forget_plan_if_wrong(const Survey& survey) {
  const Forget forget =
      plans_to_forget(survey, account_in(survey).origin, survey.guard_state->plan_is_old);
  if (forget == Forget::nothing) return;
  Cache cache = open_cache(survey);
  PlanCache plans(cache, survey.inputs);
  plans.forget(Cache::Folder::lasting);
  if (forget == Forget::both_plans) plans.forget(Cache::Folder::runtime);
}

void ask_for_plan_if_empty(const Survey& survey) {
  if (survey.guard_state->rehearses || account_in(survey).origin != PlanOrigin::none ||
      std::ranges::any_of(survey.drivers, seems_to_have_device)) {
    return;
  }
  HardwareProbe hardware(survey.inputs.settings.environment);
  const auto might_have_one = [&](const DriverRecord& driver) {
    return !refusal_of(driver.candidate, survey.inputs.rules) &&
           !hardware.is_absent_for(driver.candidate.library);
  };
  if (std::ranges::none_of(survey.drivers, might_have_one)) return;
  Cache cache = open_cache(survey);
  PlanCache(cache, survey.inputs).note_empty_start();
}

}  // namespace cleat::guard
