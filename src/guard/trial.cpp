#include "guard/trial.h"

#include <algorithm>

#include "guard/rehearsal/preloads.h"
#include "guard/state.h"

namespace cleat {
namespace {

// The children of one attempt.
class AttemptRunner {
 public:
  AttemptRunner(const Try& step, const Trial& trial, ChildRunner& runner)
      : step_(step), trial_(trial), runner_(runner) {
    if (step.attempt == Attempt::alone) sequence_ = {trial.driver};
  }

  Outcome run() {
    std::vector<TrialChild> children;
    children.push_back(run_child(step_.only_device.value_or(0)));
    while (!step_.only_device) {
      const auto device = next_device(children);
      if (!device) break;
      children.push_back(run_child(*device));
    }
    return outcome_of(children, step_.repair, step_.errors);
  }

 private:
  // Starts children until one has had the libraries that it should, and is ended neither by one of
  // those nor by another driver.
  TrialChild run_child(size_t first_device) {
    constexpr int most_starts = 8;
    for (int starts = 0; starts < most_starts; ++starts) {
      const std::vector<LoadRequest> drivers = requests();
      const ChildOptions options = options_from(first_device);
      ChildReport report = runner_.run(drivers, options);
      if (report.fatal_library) {
        trial_.libraries.leave_out(options.host_libraries[*report.fatal_library].path);
      } else if (report.death &&
                 is_death_of_bystander(*report.death, sequence_, place(), trial_.rivals)) {
        sequence_.erase(sequence_.begin() + static_cast<ptrdiff_t>(report.death->driver));
      } else if (!trial_.libraries.add_for(report.drivers[place()])) {
        TrialChild child = examine_child(std::move(report), place(), drivers, trial_.program);
        child.every_death_counts = step_.every_death_counts;
        return child;
      }
    }
    return {};
  }

  // Of the tried driver, in the child.
  size_t place() const {
    return static_cast<size_t>(std::ranges::find(sequence_, trial_.driver) - sequence_.begin());
  }

  std::vector<LoadRequest> requests() const {
    std::vector<LoadRequest> requests;
    for (const size_t at : sequence_) {
      const DriverRecord& driver = trial_.survey.drivers[at];
      requests.push_back(driver.request);
      requests.back().comes_late = step_.comes_late && !driver.was_opened();
    }
    apply_repair(step_.repair, requests[place()]);
    return requests;
  }

  ChildOptions options_from(size_t first_device) const {
    ChildOptions options{.host_libraries = trial_.libraries.in_order(),
                         .binds_at_once = binds_at_once(trial_.survey),
                         .keeps_descriptors = true};
    if (step_.reach != Reach::listing) {
      options.kernels = {.driver = place(),
                         .first_device = first_device,
                         .newer_queue_call = step_.reach == Reach::kernel_with_newer_queue,
                         .only_first = step_.only_device.has_value()};
    }
    if (step_.limit_ms) options.limits_ms[place()] = *step_.limit_ms;
    return options;
  }

  const Try& step_;
  const Trial& trial_;
  ChildRunner& runner_;
  std::vector<size_t> sequence_ = trial_.sequence;  // less those that have ended a child
};

Outcome seek_preloads(const Trial& trial, ChildRunner& runner) {
  const Host& host = trial.survey.inputs.host;
  const SignNeeded sign =
      sign_needed({.is_dlopen_wrapped = host.dlopen_wrapped, .is_thorough = true});
  const LoadRequest& driver = trial.survey.drivers[trial.driver].request;
  const FoundPreloads found = PreloadFinder(runner, host).find(driver, Grade::has_device, sign);
  if (runner.interruption) return {*runner.interruption};
  return {Passed{Repair{found.preloads}}};
}

Outcome carry_out(const Try& step, const Trial& trial, ChildRunner& runner) {
  if (step.attempt == Attempt::seek_preloads) return seek_preloads(trial, runner);
  return AttemptRunner(step, trial, runner).run();
}

}  // namespace

GivenLibraries first_libraries_for(const Survey& survey, const Program& program, size_t driver) {
  const guard::DriverDoubts& doubted = survey.guard_state->doubted[driver];
  const bool has_ended = std::ranges::any_of(doubted.doubts, comes_of_own_ending);
  const Host& host = survey.inputs.host;
  GivenLibraries libraries(
      program, host, survey.drivers[driver].candidate.library, doubted.clash.libraries,
      has_ended ? GivenLibraries::BySymbol::yes : GivenLibraries::BySymbol::no);
  for (const size_t rival : survey.guard_state->plan[driver].rivals) {
    libraries.add_for_rival(survey.drivers[rival].candidate.library, host);
  }
  return libraries;
}

NextStep run_trial(Facts& facts, const Trial& trial, ChildRunner& runner) {
  NextStep step = decide(facts);
  while (const Try* next = std::get_if<Try>(&step)) {
    facts.outcomes.emplace(next->attempt, carry_out(*next, trial, runner));
    step = decide(facts);
  }
  return step;
}

TrialChild examine_child(ChildReport report, size_t place, const std::vector<LoadRequest>& drivers,
                         const Program& program) {
  TrialChild child{std::move(report), place};
  if (const auto& death = child.report.death) {
    child.missed_programs_symbol = missed_programs_symbol(program, child.report, death->driver,
                                                          drivers[death->driver].library);
    child.called_childs_export = called_childs_export(program, child.report.drivers[death->driver]);
  }
  return child;
}

}  // namespace cleat
