#include "guard/trial.h"

#include <algorithm>

#include "guard/rehearsal/preloads.h"

namespace cleat {
namespace {

// The children of one attempt.
class AttemptRunner {
 public:
  AttemptRunner(const Try& step, const Trial& trial, ChildRunner& runner)
      : step_(step), trial_(trial), runner_(runner) {
    if (step.attempt == Attempt::alone) sequence_ = {trial.driver};
    if (step.attempt == Attempt::beside_clash) libraries_ = trial.clashing_libraries;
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
  // Starts children until one is not ended by a library of the program's, or by another driver.
  TrialChild run_child(size_t first_device) {
    constexpr int most_starts = 8;
    for (int starts = 0; starts < most_starts; ++starts) {
      const std::vector<LoadRequest> drivers = requests();
      ChildReport report = runner_.run(drivers, options(first_device));
      if (report.fatal_library) {
        const std::string path = libraries_[*report.fatal_library].path;
        std::erase_if(libraries_, [&](const HostLibrary& library) { return library.path == path; });
      } else if (report.death &&
                 is_death_of_bystander(*report.death, sequence_, place(), trial_.rivals)) {
        sequence_.erase(sequence_.begin() + static_cast<ptrdiff_t>(report.death->driver));
      } else {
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

  ChildOptions options(size_t first_device) const {
    ChildOptions options{.host_libraries = libraries_,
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
  // Less whatever has ended a child
  std::vector<size_t> sequence_ = trial_.sequence;
  std::vector<HostLibrary> libraries_ = trial_.program.libraries;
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

}  // namespace

Outcome carry_out(const Try& step, const Trial& trial, ChildRunner& runner) {
  if (step.attempt == Attempt::seek_preloads) return seek_preloads(trial, runner);
  return AttemptRunner(step, trial, runner).run();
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
