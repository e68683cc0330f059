// Answering doubts: by the passes in the cache, and otherwise by trials.
#include <algorithm>

#include "guard/cache/history.h"
#include "guard/policy/decide.h"
#include "guard/state.h"
#include "guard/trial.h"
#include "loader/loading/decisions.h"

namespace cleat::guard {
namespace {

Withheld withheld_devices(const DriverRecord& driver) {
  Withheld withheld{driver.is(Use::withhold)};
  for (const auto& device : driver.decision.faults) {
    if (device.standing == Standing::withheld) withheld.devices.push_back(device.name);
  }
  return withheld;
}

class DoubtResolver {
 public:
  explicit DoubtResolver(Survey& survey) : survey_(survey), state_(*survey.guard_state) {}

  // The first driver that is to be loaded, and has a doubt that no pass answers.
  std::optional<size_t> next_suspect() {
    if (std::ranges::none_of(survey_.drivers, &DriverRecord::was_opened)) {
      add_needed_spares(survey_);
    }
    std::optional<size_t> first;
    for (const size_t at : in_load_order(survey_.drivers)) {
      if (is_in_doubt(at) && !has_passes(at) && !first) first = at;
    }
    return first;
  }

  Interruption run_trial(size_t at, const Program& program, ChildRunner& runner) {
    DriverDoubts& doubted = state_.doubted[at];
    const PlanEntry& entry = state_.plan[at];
    const bool strict = survey_.inputs.settings.strict;
    spend_endings(doubted.doubts);
    const bool has_hung =
        history(at).has_hung_lately() ||
        (account_in(survey_).origin == PlanOrigin::rehearsed && entry.fault.cause == Cause::hung);
    Suspect suspect{at,      entry, doubted.doubts, sequence_with(at), doubted.clash.libraries,
                    has_hung};
    const Outcome outcome = try_driver(suspect, survey_, program, runner);
    if (runner.interruption) return runner.interruption;
    state_.why_no_child = runner.unavailable;
    follow_verdict(survey_.drivers[at], state_.account.drivers[at].repairs, entry, doubted.doubts,
                   outcome, strict);
    doubted.is_settled = true;

    const bool is_hang = outcome.death().cause == Cause::hung;
    if (is_hang && !has_hung) history(at).note_hang();
    renew(doubted.doubts, outcome, withheld_devices(survey_.drivers[at]));
    for (const auto& doubt : doubted.doubts) {
      if (const auto seconds = answer_lifetime(doubt, outcome, strict)) {
        history(at).keep_pass(doubt, outcome.repair(), *seconds);
      }
    }
    return {};
  }

 private:
  Cache& cache() { return cache_ ? *cache_ : cache_.emplace(open_cache(survey_)); }

  DriverHistory history(size_t at) {
    return {cache(), survey_.inputs, survey_.drivers[at].candidate, state_.plan[at],
            state_.doubted[at].clash};
  }

  bool is_in_doubt(size_t at) const {
    const DriverRecord& driver = survey_.drivers[at];
    const DriverDoubts& doubted = state_.doubted[at];
    return driver.is(Use::load) && !driver.was_opened() && !doubted.doubts.empty() &&
           !doubted.is_settled;
  }

  bool has_passes(size_t at) {
    DriverDoubts& doubted = state_.doubted[at];
    DriverRecord& driver = survey_.drivers[at];
    // Of a driver that the program has mapped itself, nothing is left to keep out.
    const bool is_mapped =
        std::ranges::any_of(survey_.inputs.host.modules, [&](const os::Module& module) {
          return os::is_absolute(module.path) &&
                 os::stamp_of(module.path).is_same_file(driver.candidate.stamp);
        });
    std::vector<Repair> repairs;
    for (const auto& doubt : doubted.doubts) {
      const auto repair = is_mapped ? Repair() : history(at).recall_pass(doubt);
      if (!repair) return false;
      repairs.push_back(*repair);
    }
    for (size_t index = 0; index < repairs.size(); ++index) {
      follow_pass(driver, state_.account.drivers[at].repairs, state_.plan[at],
                  doubted.doubts[index], repairs[index]);
    }
    spend_endings(doubted.doubts);
    return doubted.is_settled = true;
  }

  // What is loaded already comes first.
  std::vector<size_t> sequence_with(size_t suspect) const {
    std::vector<size_t> sequence = in_load_order(survey_.drivers);
    std::erase_if(sequence, [&](size_t at) {
      const DriverRecord& driver = survey_.drivers[at];
      return at != suspect && !driver.was_opened() && (!driver.is(Use::load) || is_in_doubt(at));
    });
    std::stable_partition(sequence.begin(), sequence.end(),
                          [&](size_t at) { return survey_.drivers[at].was_opened(); });
    return sequence;
  }

  // Before the trial, so that a program that is ended during it does not meet it again.
  void spend_endings(const Doubts& doubts) {
    if (!has_a<EndedInDriver>(doubts)) return;
    Doubts kept = recall_doubts(cache());
    cleat::spend_endings(kept, doubts);
    keep_doubts(cache(), std::move(kept));
  }

  void renew(Doubts& doubts, const Outcome& outcome, const Withheld& withheld) {
    std::optional<Doubts> kept;
    for (auto& doubt : doubts) {
      const auto renewed = renewal_of(doubt, outcome, withheld, os::file_clock());
      if (!renewed) continue;
      doubt = *renewed;
      if (!kept) kept = recall_doubts(cache());
      add_doubt(*kept, doubt);
    }
    if (kept) keep_doubts(cache(), std::move(*kept));
  }

  Survey& survey_;
  State& state_;
  std::optional<Cache> cache_;
};

}  // namespace

// Two steps, since looking at the program needs the dynamic linker, and most starts have no need.
void settle_doubts(Survey& survey, StepWalker& walker, os::Deadline deadline,
                   const OnWait& on_wait) {
  State& state = *survey.guard_state;
  walker.step([&] { state.needs_trial = DoubtResolver(survey).next_suspect().has_value(); });
  walker.timed_step([&] { return state.needs_trial ? inspect_program(survey.inputs) : Program(); },
                    [&](const Program& program) -> Interruption {
                      if (!state.needs_trial) return {};
                      DoubtResolver resolver(survey);
                      const auto runner = runner_for(survey, deadline, on_wait);
                      while (const auto suspect = resolver.next_suspect()) {
                        if (auto interruption = resolver.run_trial(*suspect, program, *runner))
                          return interruption;
                      }
                      return {};
                    });
}

}  // namespace cleat::guard
