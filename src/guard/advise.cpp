// The guard's part in a start-up, stage by stage.
#include <algorithm>

#include "guard/cache/history.h"
#include "guard/cache/marker.h"
#include "guard/cache/plans.h"
#include "guard/os/child.h"
#include "guard/policy/by_plan.h"
#include "guard/state.h"
#include "os/conventions.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::guard {
namespace {

Finding why_guard_is_off(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  if (settings.probe == Probe::off) return cause::probe_off{};
  if (settings.privileged && !os::conventions.privileged_may_spawn) {
    return cause::no_child_when_privileged{};
  }
  // Its rehearsal might start the same driver again, or wait for the one that is waiting for it.
  if (!settings.environment.get(os::child_variable).empty()) return cause::no_child_below_child{};
  switch (inputs.host.confinement) {
    case os::Confinement::own_filter:
      return cause::confined_by_filter{};
    case os::Confinement::pid_namespace:
      return cause::confined_by_namespace{};
    case os::Confinement::unknown:
      return cause::confinement_unknown{};
    default:
      return os::why_library_cannot_run(inputs.host.own_file);
  }
}

void make_own_marker(const Survey& survey, const Cache& cache) {
  std::vector<MarkedDriver> drivers;
  for (const auto& driver : survey.inputs.discovery.drivers) {
    drivers.push_back({driver.label, driver.library, driver.stamp});
  }
  make_marker(cache, survey.inputs.host.program, drivers);
}

// Under on-crash it takes a sign of trouble.
bool wants_plan(const State& state) {
  const auto is_doubted = [](const DriverDoubts& driver) { return !driver.doubts.empty(); };
  return state.rehearses || std::ranges::any_of(state.doubted, is_doubted);
}

Interruption get_plan(Survey& survey, Cache& cache, const Endings& endings, os::Deadline deadline) {
  PlanCache plans(cache, survey.inputs);
  if (recall_plan(survey, plans)) return {};
  if (!wants_plan(*survey.guard_state) && !plans.take_empty_start()) return {};
  if (keeps_ending_in_rehearsal(endings, survey.inputs.host.program, os::seconds_since_1970()) &&
      !survey.guard_state->is_for_command) {
    account_in(survey).findings.push_back(cause::rehearsal_interrupted{});
    return {};
  }
  const InsideRehearsal rehearsing;
  Interruption interruption = plans.await_turn(deadline);
  if (!interruption && !recall_plan(survey, plans)) {
    interruption = make_plan(survey, cache, *runner_for(survey, deadline));
  }
  cache.end_turn();
  return interruption;
}

// A doubt of another program's matters only to the report, and only if it has cost that a device.
void add_kept_doubt(Survey& survey, const Doubt& doubt) {
  const DoubtScope* scope = scope_of(doubt);
  if (scope == nullptr) return;
  const bool is_own =
      scope->is_for_all_programs() || scope->program == file_name(survey.inputs.host.program);
  const auto* failed = std::get_if<Failed>(&doubt);
  if (!is_own && (failed == nullptr || failed->withheld.is_nothing())) return;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    if (!is_about(doubt, survey.drivers[at].candidate)) continue;
    if (is_own) {
      survey.guard_state->doubted[at].doubts.push_back(doubt);
    } else {
      account_in(survey).drivers[at].withheld_elsewhere.push_back(
          {scope->program, failed->withheld});
    }
  }
}

void add_kept_doubts(Survey& survey, Doubts kept, const Survey* own_check) {
  if (own_check != nullptr) {
    for (const auto& failure : own_check->guard_state->failures) add_doubt(kept, failure);
  }
  for (const auto& doubt : kept) add_kept_doubt(survey, doubt);
}

Interruption gather(Survey& survey, Caller caller, const Survey* own_check, os::Deadline deadline) {
  State* state = begin(survey, false);
  if (state == nullptr) return {};
  state->is_for_command = caller == Caller::command;
  state->rehearses |= state->is_for_command;
  Cache cache = open_cache(survey, account_in(survey).findings);
  const Endings endings = update_endings(cache);
  show_endings(survey, endings);
  state->why_no_child = recall_silent_child(cache);
  make_own_marker(survey, cache);
  add_kept_doubts(survey, recall_doubts(cache), own_check);
  if (auto interruption = get_plan(survey, cache, endings, deadline)) return interruption;
  if (own_check != nullptr) follow_own_check(survey, *own_check, account_in(*own_check));
  return {};
}

}  // namespace

State* begin(Survey& survey, bool is_check) {
  // In place of that of an earlier attempt, which may have run out of memory.
  const auto state = survey.guard_state = std::make_shared<State>();
  state->account.drivers.resize(survey.drivers.size());
  survey.is_advised_to_bind_at_once = false;
  const Inputs& inputs = survey.inputs;
  if (auto reason = why_guard_is_off(inputs)) {
    state->account.findings.push_back(std::move(reason));
    return nullptr;
  }
  const auto is_refused = [](const Candidate& driver) { return bool{driver.refusal}; };
  if (std::ranges::all_of(inputs.discovery.drivers, is_refused)) return nullptr;

  state->is_on = true;
  state->is_check = is_check;
  // CLEAT_STRICT loads only what has been rehearsed.
  state->rehearses = inputs.settings.probe != Probe::on_crash || inputs.settings.strict || is_check;
  state->plan.resize(survey.drivers.size());
  state->doubted.resize(survey.drivers.size());
  return state.get();
}

std::unique_ptr<ChildRunner> runner_for(const Survey& survey, os::Deadline deadline,
                                        const OnWait& on_wait) {
  auto runner = make_process_runner(survey.inputs, deadline, on_wait);
  runner->unavailable = survey.guard_state->why_no_child;
  return runner;
}

Cache open_cache(const Survey& survey, Findings& findings) {
  const Settings& settings = survey.inputs.settings;
  if (settings.privileged) findings.push_back(cause::no_cache_when_privileged{});
  if (settings.privileged || (settings.probe == Probe::always && !survey.guard_state->is_check)) {
    return {};
  }
  return {settings, findings};
}

Cache open_cache(const Survey& survey) {
  Findings reported_already;
  return open_cache(survey, reported_already);
}

void show_endings(Survey& survey, const Endings& endings) {
  account_in(survey).endings.clear();
  for (const auto& counted : endings.in_drivers)
    account_in(survey).endings.push_back(counted.ending);
}

void add_doubts_from_plan(Survey& survey, StepWalker& walker) {
  State& state = *survey.guard_state;
  if (!state.rehearses) return;
  const auto find_clashes = [&] {
    ClashFinder finder(survey.inputs.host);
    std::vector<LibraryClash> clashes;
    for (const auto& entry : state.plan) clashes.push_back(finder.clash_for(entry));
    return clashes;
  };
  walker.step(find_clashes, [&](std::vector<LibraryClash> clashes) {
    for (size_t at = 0; at < clashes.size(); ++at) {
      DriverDoubts& doubted = state.doubted[at];
      const Doubts doubts = doubts_from_plan(state.plan[at], clashes[at]);
      doubted.doubts.insert(doubted.doubts.begin(), doubts.begin(), doubts.end());
      doubted.clash = std::move(clashes[at]);
    }
  });
}

void note_if_unavailable(Survey& survey) {
  const Finding& reason = survey.guard_state->why_no_child;
  if (!reason) return;
  account_in(survey).findings.insert(account_in(survey).findings.begin(), reason);
  Cache cache = open_cache(survey);
  keep_silent_child(cache, reason);
}

Account account_of(const Survey& survey) {
  if (survey.guard_state) return survey.guard_state->account;
  return {.drivers = std::vector<DriverAccount>(survey.drivers.size())};
}

void advise(Survey& survey, StepWalker& walker, Caller caller, const Survey* own_check,
            os::Deadline deadline) {
  walker.timed_step([&] { return gather(survey, caller, own_check, deadline); });
  if (walker.gave_up() || !is_guarded(survey)) return;
  add_doubts_from_plan(survey, walker);
  settle_doubts(survey, walker, deadline);
}

void advise_on_spares(Survey& survey, StepWalker& walker, os::Deadline deadline) {
  if (walker.gave_up() || !is_guarded(survey)) return;
  State& state = *survey.guard_state;
  walker.step([&] {
    forget_plan_if_wrong(survey);
    for (size_t at = 0; at < survey.drivers.size() && state.rehearses; ++at) {
      if (!survey.drivers[at].is(Use::load) || survey.drivers[at].was_opened()) continue;
      state.doubted[at].doubts.emplace_back(LoadedLate{});
    }
  });
  settle_doubts(survey, walker, deadline);
  walker.step([&] { note_if_unavailable(survey); });
}

void note_outcome(const Survey& survey) {
  if (is_guarded(survey)) ask_for_plan_if_empty(survey);
}

}  // namespace cleat::guard
