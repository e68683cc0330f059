#include "guard/plan.h"

#include <algorithm>

#include "guard/cache/history.h"
#include "guard/cache/marker.h"
#include "guard/cache/plan_files.h"
#include "guard/cache/plans.h"
#include "guard/hardware.h"
#include "guard/policy/choosing.h"
#include "guard/policy/keeping.h"
#include "guard/rehearsal/planner.h"
#include "loader/loading/decisions.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::guard {
namespace {

// The bus is read only for a driver that had no device, since it matters for no other.
std::vector<bool> drivers_without_hardware(const Inputs& inputs, const Plan& plan) {
  HardwareProbe hardware(inputs.settings.environment);
  std::vector<bool> lacking(plan.size());
  for (size_t at = 0; at < plan.size(); ++at) {
    lacking[at] =
        plan[at].was_empty() && hardware.is_absent_for(inputs.discovery.drivers[at].library);
  }
  return lacking;
}

void use_plan(Plan plan, Survey& survey) {
  State& state = *survey.guard_state;
  state.plan = std::move(plan);
  follow_plan(survey, state.plan, drivers_without_hardware(survey.inputs, state.plan),
              state.is_eager);
  for (size_t at = 0; at < state.plan.size(); ++at) {
    state.account.drivers[at].repairs = state.plan[at].repairs;
  }
}

// Back to what a plain loader would do.
void drop_plan(Survey& survey) {
  State& state = *survey.guard_state;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    survey.drivers[at].position = 0;
    survey.drivers[at].forecast = {};
    state.account.drivers[at].repairs = {};
    state.plan[at] = {};
  }
  decide_by_rules(survey);
}

void note_origin(Survey& survey, PlanOrigin origin, const PlanCache& plans) {
  account_in(survey).origin = origin;
  account_in(survey).plan_file = plans.file();
  survey.is_advised_to_bind_at_once = true;  // as the rehearsal did
}

// False if the cache has none that this start can go by.
bool use_cached_plan(Survey& survey, PlanCache& plans) {
  auto stored = plans.recall();
  if (!stored) return false;
  use_plan(std::move(stored->drivers), survey);
  if (stored->is_from_lasting_folder && is_too_old_to_rely_on(survey)) {
    drop_plan(survey);
    return false;
  }
  survey.guard_state->plan_is_from_lasting_folder = stored->is_from_lasting_folder;
  note_origin(survey, PlanOrigin::recalled, plans);
  // The user is told of a long wait for a driver that nobody registered. In a start that rehearses,
  // the runner tells them.
  for (auto& driver : survey.drivers) {
    driver.warns_of_wait =
        is_unregistered(driver.candidate) && driver.forecast.milliseconds >= long_wait_ms;
  }
  return true;
}

StartWithoutPlan facts_of_start(const Survey& survey, PlanCache& plans, const Endings& endings) {
  const State& state = *survey.guard_state;
  const auto is_doubted = [](const DriverDoubts& driver) { return !driver.doubts.empty(); };
  return {.purpose = state.purpose,
          .is_eager = state.is_eager,
          .has_doubt = std::ranges::any_of(state.doubted, is_doubted),
          .follows_empty_start = !state.is_eager && plans.has_empty_start(),
          .keeps_ending_in_rehearsal = keeps_ending_in_rehearsal(
              endings, survey.inputs.host.program, os::seconds_since_1970())};
}

std::optional<int64_t> share_in_rehearsal(const Inputs& inputs, const DeviceSearch* search) {
  const auto is_tried = [&](const Candidate& driver) { return !refusal_of(driver, inputs.rules); };
  if (search == nullptr || std::ranges::count_if(inputs.discovery.drivers, is_tried) < 2) {
    return std::nullopt;
  }
  return share_of(search->limit_ms, inputs.settings.timeout_ms);
}

Interruption rehearse_in_turn(Survey& survey, Cache& cache, PlanCache& plans,
                              const DeviceSearch* search) {
  const InsideRehearsal rehearsing;
  const auto share_ms = share_in_rehearsal(survey.inputs, search);
  Interruption interruption;
  if (share_ms) {
    PlanCache cut_short(cache, survey.inputs, share_ms);
    if (use_cached_plan(survey, cut_short)) return {};
    // The process whose turn it is may be waiting far longer for a driver that hangs.
    plans.await_turn(os::Deadline::in_milliseconds(*share_ms / 4));
  } else {
    interruption = plans.await_turn(deadline_of(search));
  }
  if (!interruption && !use_cached_plan(survey, plans)) {
    const auto runner = runner_for(survey, deadline_of(search));
    runner->share_ms = share_ms;
    interruption = make_plan(survey, cache, *runner);
  }
  cache.end_turn();
  return interruption;
}

FileWatch watch_drivers(const Inputs& inputs) {
  Strings libraries;
  for (const auto& driver : inputs.discovery.drivers) {
    if (!refusal_of(driver, inputs.rules)) libraries.push_back(driver.library);
  }
  return {std::move(libraries), inputs.host};
}

// The entry gets those of the driver's libraries that a program's own may clash with.
void add_libraries(PlanEntry& entry, const std::string& driver, const Strings& loaded) {
  entry.libraries = libraries_that_may_clash(driver, loaded);
  // No trial can foresee an LLVM that the program opens after start-up, so the report names this
  // one.
  const auto is_llvm = [](const UsedLibrary& used) {
    return file_name(used.path).starts_with("libLLVM");
  };
  const auto llvm = std::ranges::find_if(entry.libraries, is_llvm);
  if (llvm != entry.libraries.end()) entry.result.notes.push_back(cause::brings_llvm{llvm->path});
}

}  // namespace

Interruption get_plan(Survey& survey, Cache& cache, const Endings& endings,
                      const DeviceSearch* search) {
  PlanCache plans(cache, survey.inputs);
  if (use_cached_plan(survey, plans)) return {};
  StartWithoutPlan start = facts_of_start(survey, plans, endings);
  // The last start found no device, and has asked for one rehearsal. If that request cannot be
  // marked as used, it is ignored, or every start would rehearse.
  if (start.follows_empty_start) start.follows_empty_start = plans.spend_empty_start();
  const PlanStep step = step_without_plan(start);
  if (step == PlanStep::go_without_and_say_why) {
    account_in(survey).findings.push_back(cause::rehearsal_interrupted{});
  }
  if (step != PlanStep::rehearse) return {};
  return rehearse_in_turn(survey, cache, plans, search);
}

Interruption make_plan(Survey& survey, Cache& cache, ChildRunner& runner) {
  const Inputs& inputs = survey.inputs;
  // These look at the files before the rehearsal, so that a change during it makes the plan stale.
  PlanCache whole_plans(cache, inputs);
  PlanCache cut_short_plans(cache, inputs, runner.share_ms);
  FileWatch watch = watch_drivers(inputs);
  runner.meanwhile = [&] {
    cache.show_progress();
    watch.add_dependencies();  // this process has nothing else to do while the first child runs
  };
  Plan plan = rehearse(runner, inputs, survey.guard_state->purpose == Purpose::check);
  runner.meanwhile = nullptr;
  if (runner.interruption) return runner.interruption;
  survey.guard_state->why_no_child = runner.unavailable;
  survey.guard_state->rehearsed_with_share = runner.share_ms.has_value();

  bool is_cut_short = false;
  for (size_t at = 0; at < plan.size(); ++at) {
    if (!plan[at].was_rehearsed) continue;
    const Candidate& driver = inputs.discovery.drivers[at];
    add_libraries(plan[at], driver.library,
                  watch.libraries_of(driver.library, runner.libraries_seen));
    if (plan[at].fault.cause == Cause::hung) {
      DriverHistory(cache, inputs, driver, plan[at], {}).note_hang(runner.share_ms);
      is_cut_short = runner.share_ms.has_value();
      // It may only be slow, so a trial decides.
      if (is_cut_short && is_unregistered(driver)) plan[at].is_adoptable = true;
    }
  }
  PlanCache& plans = is_cut_short ? cut_short_plans : whole_plans;
  // If children stopped starting halfway, this start uses what was found, and none of it is kept.
  if (!runner.unavailable) {
    PlanFiles files = watch.files_with(runner.libraries_seen);
    const StoredPlan stored{
        .sought = std::move(files.sought), .on_path = std::move(files.on_path), .drivers = plan};
    if (cache && !plans.keep(stored, files.watched)) {
      account_in(survey).findings.push_back(cache.why_unwritable());
    }
    note_origin(survey, PlanOrigin::rehearsed, plans);
  }
  drop_plan(survey);  // clears the advice of any earlier one
  use_plan(std::move(plan), survey);
  return {};
}

void forget_plan_if_wrong(const Survey& survey) {
  const Forget forget = plans_to_forget(survey, account_in(survey).origin,
                                        survey.guard_state->plan_is_from_lasting_folder);
  if (forget == Forget::nothing) return;
  Cache cache = open_cache(survey);
  PlanCache plans(cache, survey.inputs);
  plans.forget(Cache::Folder::lasting);
  if (forget == Forget::both_plans) plans.forget(Cache::Folder::runtime);
}

void ask_for_plan_if_empty(const Survey& survey) {
  const bool had_plan = account_in(survey).origin != PlanOrigin::none;
  if (!is_empty_start(survey, survey.guard_state->is_eager, had_plan)) return;
  const Inputs& inputs = survey.inputs;
  HardwareProbe hardware(inputs.settings.environment);
  const auto is_worth_a_rehearsal = [&](const Candidate& driver) {
    return may_be_repairable(driver, inputs.rules, hardware.is_absent_for(driver.library));
  };
  if (std::ranges::none_of(inputs.discovery.drivers, is_worth_a_rehearsal)) return;
  Cache cache = open_cache(survey);
  PlanCache(cache, inputs).note_empty_start();
}

}  // namespace cleat::guard
