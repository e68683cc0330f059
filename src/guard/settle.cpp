// Settling the doubts about each driver that is to be loaded: gather, decide, act.
//
// For one driver, this gathers the facts and asks policy/decide.h for the next step. While that is
// a Try, it carries it out and adds the outcome to the facts. The last step, Load or Withhold,
// becomes the loader's advice, and the cache keeps what the trial has shown.
//
// Drivers that need no child are settled first, so that the trials of the others load them too. Say
// PoCL has a pass in the cache and acme has none. PoCL is settled at once, and acme's child then
// runs both, as the program will.
#include "guard/settle.h"

#include <algorithm>

#include "guard/cache/history.h"
#include "guard/policy/keeping.h"
#include "guard/trial.h"
#include "loader/loading/decisions.h"

namespace cleat::guard {
namespace {

Rehearsed how_rehearsed(const PlanEntry& entry) {
  if (!entry.fault) return Rehearsed::no_known_fault;
  if (!entry.rivals.empty()) return Rehearsed::lost_clash;
  return entry.fault_needs_others ? Rehearsed::died_beside_others : Rehearsed::died_alone;
}

bool has_loaded(const Host& host, const Candidate& driver) {
  return std::ranges::any_of(host.modules, [&](const os::Module& module) {
    return os::is_absolute(module.path) && os::stamp_of(module.path).is_same_file(driver.stamp);
  });
}

class DoubtSettler {
 public:
  DoubtSettler(Survey& survey, const Program& program, std::optional<int64_t> share_ms)
      : survey_(survey), state_(*survey.guard_state), program_(program), share_ms_(share_ms) {}

  // Returns the first driver that is left, and so needs a trial.
  std::optional<size_t> settle_those_that_need_no_child() {
    // A driver that has just been withheld may leave a need for a spare one.
    if (std::ranges::none_of(survey_.drivers, &DriverRecord::was_opened)) {
      add_needed_spares(survey_);
    }
    std::optional<size_t> first_left;
    for (const size_t at : in_load_order(survey_.drivers)) {
      if (!is_in_doubt(at)) continue;
      const NextStep step = decide(gather(at));
      if (std::holds_alternative<Load>(step)) {
        forget_endings(at);
        advise(at, step);
      } else if (!first_left) {
        first_left = at;
      }
    }
    return first_left;
  }

  Interruption settle_by_trial(size_t at, ChildRunner& runner) {
    forget_endings(at);
    GivenLibraries libraries = first_libraries_for(survey_, program_, at);
    const Trial trial{survey_, program_, libraries, at, sequence_with(at), state_.plan[at].rivals};
    Facts facts = gather(at);
    const NextStep step = run_trial(facts, trial, runner);
    if (const auto* out_of_time = std::get_if<OutOfTime>(&step)) {
      restore_endings(at);
      return *out_of_time;
    }
    state_.why_no_child = runner.unavailable;
    state_.doubted[at].given = libraries.in_order();
    advise(at, step);
    if (const Outcome* outcome = deciding_outcome(facts)) keep(at, facts, *outcome);
    return {};
  }

 private:
  // Gathering

  bool is_in_doubt(size_t at) const {
    const DriverRecord& driver = survey_.drivers[at];
    const DriverDoubts& doubted = state_.doubted[at];
    return driver.is(Use::load) && !driver.was_opened() && !doubted.doubts.empty() &&
           !doubted.is_settled;
  }

  // The drivers for this one's child: those that are loaded already, and then those that will be.
  // Any that is still in doubt is left out.
  std::vector<size_t> sequence_with(size_t tried) const {
    std::vector<size_t> loaded;
    std::vector<size_t> to_be_loaded;
    for (const size_t at : in_load_order(survey_.drivers)) {
      const DriverRecord& driver = survey_.drivers[at];
      if (driver.was_opened()) {
        loaded.push_back(at);
      } else if (at == tried || (driver.is(Use::load) && !is_in_doubt(at))) {
        to_be_loaded.push_back(at);
      }
    }
    loaded.insert(loaded.end(), to_be_loaded.begin(), to_be_loaded.end());
    return loaded;
  }

  Facts gather(size_t at) {
    const DriverRecord& driver = survey_.drivers[at];
    const PlanEntry& entry = state_.plan[at];
    const Inputs& inputs = survey_.inputs;
    Facts facts{.doubts = state_.doubted[at].doubts,
                .now = os::file_clock(),
                .rehearsed = how_rehearsed(entry),
                .fault_in_rehearsal = entry.fault,
                .is_strict = inputs.settings.strict,
                .loads_other_drivers = sequence_with(at).size() > 1,
                .has_loaded_it_already = has_loaded(inputs.host, driver.candidate),
                .has_preloads = !driver.request.preloads.empty(),
                .can_bind_deeply = inputs.host.can_bind_deeply,
                .exports_compiler = program_.has_compiler_built_in};
    if (is_unregistered(driver.candidate)) facts.not_registered = not_registered(driver.candidate);
    for (const auto& doubt : facts.doubts) {
      if (auto repair = history(at).recall_pass(doubt)) {
        facts.earlier_passes.push_back(std::move(*repair));
      }
    }
    // Without a cache, only this start's own rehearsal can tell of a hang.
    const bool has_just_hung =
        state_.account.origin == PlanOrigin::rehearsed && entry.fault.cause == Cause::hung;
    facts.share_ms = share_ms_;
    facts.has_used_its_share = has_just_hung && state_.rehearsed_with_share && share_ms_;
    facts.has_hung_lately =
        (has_just_hung && !state_.rehearsed_with_share) || history(at).has_hung_lately(share_ms_);
    return facts;
  }

  // Acting

  void advise(size_t at, const NextStep& step) {
    DriverRecord& driver = survey_.drivers[at];
    if (const auto* withhold = std::get_if<Withhold>(&step)) {
      driver.decision = {Use::withhold, withhold->reason, withhold->note};
      if (withhold->output) driver.forecast.result.output = *withhold->output;
    }
    if (const auto* load = std::get_if<Load>(&step)) {
      apply_repair(load->repair, driver.request);
      driver.decision.faults = load->faults;
      if (load->forecast) driver.forecast = *load->forecast;
      if (load->repair.binds_deeply) {
        state_.account.drivers[at].repairs.push_back(cause::bound_deeply{load->clashing_library});
      }
    }
    state_.doubted[at].is_settled = true;
  }

  void forget_endings(size_t at) {
    const Doubts& doubts = state_.doubted[at].doubts;
    if (!has_a<EndedInDriver>(doubts)) return;
    Doubts kept = recall_doubts(cache());
    spend_endings(kept, doubts);
    keep_doubts(cache(), std::move(kept));
  }

  // A trial that ran out of time has answered nothing.
  void restore_endings(size_t at) {
    for (const auto& doubt : state_.doubted[at].doubts) {
      if (is_a<EndedInDriver>(doubt)) keep_doubt(cache(), doubt);
    }
  }

  // For later starts: a hang, the doubts that go on, and the passes that answer them.
  void keep(size_t at, const Facts& facts, const Outcome& outcome) {
    if (outcome.death().cause == Cause::hung && !facts.has_hung_lately) {
      history(at).note_hang(share_ms_);
    }
    const Withheld withheld = withheld_by(survey_.drivers[at].decision);
    for (Doubt doubt : facts.doubts) {
      if (const auto renewed = renewal_of(doubt, outcome, withheld, os::file_clock())) {
        doubt = *renewed;
        keep_doubt(cache(), doubt);
      }
      if (const auto seconds = pass_lifetime(doubt, outcome, facts.is_strict)) {
        history(at).keep_pass(doubt, outcome.repair(), *seconds);
      }
    }
  }

  // Most starts have no doubt, and need not open it.
  Cache& cache() {
    if (!cache_) cache_.emplace(open_cache(survey_));
    return *cache_;
  }

  DriverHistory history(size_t at) {
    return {cache(), survey_.inputs, survey_.drivers[at].candidate, state_.plan[at],
            state_.doubted[at].clash.libraries};
  }

  Survey& survey_;
  State& state_;
  const Program& program_;
  const std::optional<int64_t> share_ms_;  // as in ChildRunner
  std::optional<Cache> cache_;
};

}  // namespace

bool settle_without_child(Survey& survey) {
  const Program not_inspected;
  return !DoubtSettler(survey, not_inspected, {}).settle_those_that_need_no_child();
}

Interruption settle_by_trials(Survey& survey, const Program& program, ChildRunner& runner) {
  DoubtSettler settler(survey, program, runner.share_ms);
  while (const auto driver = settler.settle_those_that_need_no_child()) {
    if (auto interruption = settler.settle_by_trial(*driver, runner)) return interruption;
  }
  return {};
}

// A trial needs a look at the program's libraries, which takes time, and the dynamic linker's lock.
// So that is done between the steps, and only if the first has left something to try.
void settle_in_two_steps(Survey& survey, StepWalker& walker,
                         const std::function<bool()>& without_child,
                         const std::function<Interruption(const Program&)>& by_trials) {
  State& state = *survey.guard_state;
  walker.step([&] { state.needs_trial = !without_child(); });
  walker.timed_step([&] { return state.needs_trial ? inspect_program(survey.inputs) : Program(); },
                    [&](const Program& program) {
                      return state.needs_trial ? by_trials(program) : Interruption();
                    });
}

void settle_doubts(Survey& survey, StepWalker& walker, os::Deadline deadline,
                   const OnWait& on_wait) {
  settle_in_two_steps(
      survey, walker, [&] { return settle_without_child(survey); },
      [&](const Program& program) {
        return settle_by_trials(survey, program, *runner_for(survey, deadline, on_wait));
      });
}

}  // namespace cleat::guard
