// The check: a fresh rehearsal, and then a kernel on every device, all outside this process.
//
// One child loads all the drivers that a program would, and runs the kernels in turn. If it dies on
// a device, another goes on from the next device. If it dies outside a kernel, another goes on
// without that driver. The results go to the report, and the failures to the cache as doubts.
// Root's are doubts for every user.
#include <algorithm>

#include "guard/cache/history.h"
#include "guard/cache/machine_doubts.h"
#include "guard/doubts.h"
#include "guard/os/machine_folder.h"
#include "guard/plan.h"
#include "guard/policy/checks.h"
#include "guard/settle.h"
#include "guard/trial.h"
#include "loader/linker/diagnosis.h"
#include "loader/loading/decisions.h"

namespace cleat::guard {
namespace {

constexpr int64_t exit_limit_ms = 5000;

// The devices are those of the forecast. One that a later child no longer lists stays unchecked.
void add_results(const TrialChild& child, size_t place, DriverResult& checked) {
  const DriverResult& tried = child.report.drivers[place].result;
  if (!tried.output.empty()) checked.output = tried.output;
  add_kernel_results(checked.platforms, child.report, place, is_void_in_check(child));
  for (const auto& note : tried.notes) {
    const auto is_it = [&](const Finding& known) { return known.facts == note.facts; };
    if (is_unopened_library(note) && std::ranges::none_of(checked.notes, is_it)) {
      checked.notes.push_back(note);
    }
  }
  // Only this child has asked the driver for its KHR forms.
  for (size_t at = 0; at < std::min(tried.platforms.size(), checked.platforms.size()); ++at) {
    checked.platforms[at].calls = tried.platforms[at].calls;
  }
}

bool has_hung_device(const DriverResult& checked) {
  return std::ranges::any_of(checked.platforms, [](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices, [](const DeviceInfo& device) {
      return device.fault.cause == Cause::hung;
    });
  });
}

// Drivers go by their numbers in the survey.
class DeviceChecker {
 public:
  DeviceChecker(Survey& survey, ChildRunner& runner) : survey_(survey), runner_(runner) {}

  void run() {
    std::vector<size_t> healthy;
    std::vector<size_t> needing_program;  // these died in the rehearsal, and have passed a trial
    for (const size_t at : in_load_order(survey_.drivers)) {
      const DriverRecord& driver = survey_.drivers[at];
      if (!driver.is(Use::load) || !driver.forecast.is_known) continue;
      checked(at) = driver.forecast.result;
      auto& group = survey_.guard_state->plan[at].fault ? needing_program : healthy;
      group.push_back(at);
    }
    ChildOptions as_in_trials{.keeps_descriptors = true};
    for (const size_t at : needing_program) {
      const auto& given = survey_.guard_state->doubted[at].given;
      as_in_trials.host_libraries.insert(as_in_trials.host_libraries.end(), given.begin(),
                                         given.end());
    }
    run_kernels(healthy, {});
    run_kernels(needing_program, as_in_trials);

    Linker process(survey_.inputs.host.library_folders, os::loaded_modules());
    for (const size_t at : healthy) {
      if (healthy.size() > 1 && works_alone(at)) {
        survey_.drivers[at].decision.note = cause::works_alone{};
      }
      note_if_unloadable_here(at, process);
    }
  }

 private:
  DriverResult& checked(size_t driver) { return account_in(survey_).drivers[driver].checked; }

  void run_kernels(std::vector<size_t> drivers, ChildOptions options) {
    options.kernels = kernels_of_all;
    options.exit_limit_ms = exit_limit_ms;
    size_t& first_device = options.kernels.first_device;
    while (!drivers.empty()) {
      std::vector<LoadRequest> requests;
      for (const size_t at : drivers) requests.push_back(survey_.drivers[at].request);
      const TrialChild child = examine_child(runner_.run(requests, options), 0, requests, program_);
      for (size_t place = 0; place < drivers.size(); ++place) {
        add_results(child, place, checked(drivers[place]));
      }

      const std::optional<Death>& death = child.report.death;
      if (death && death->device) {
        first_device = std::max(first_device, death->device->number) + 1;
        continue;
      }
      first_device = 0;
      if (!death) {
        if (child.report.hung_at_exit) find_hang_at_exit(drivers, options);
        return;
      }
      drivers.erase(drivers.begin() + static_cast<std::ptrdiff_t>(death->driver));
    }
  }

  // The devices work, so nothing is withheld for this.
  void find_hang_at_exit(const std::vector<size_t>& drivers, const ChildOptions& options) {
    for (const size_t at : drivers) {
      if (drivers.size() == 1 || runner_.run({survey_.drivers[at].request}, options).hung_at_exit) {
        checked(at).notes.push_back(cause::hangs_at_exit{decimal(exit_limit_ms)});
      }
    }
  }

  // Then the driver is not at fault, and a new one would be no cure.
  bool works_alone(size_t driver) {
    if (!is_worth_checking_alone(checked(driver))) return false;
    const ChildReport alone =
        runner_.run({survey_.drivers[driver].request}, {.kernels = kernels_of_all});
    return working_devices(alone.drivers[0].result.platforms) >
           working_devices(checked(driver).platforms);
  }

  // A driver that works in a child may need a newer copy of a library than this process holds.
  void note_if_unloadable_here(size_t driver, Linker& process) {
    const Finding obstacle = predict_load_failure(survey_.drivers[driver].candidate.library,
                                                  process, os::Confinement::none);
    if (!checked(driver).failure && obstacle.cause == Cause::held_by_process) {
      checked(driver).failure = obstacle;
    }
  }

  Survey& survey_;
  ChildRunner& runner_;
  const Program program_ = inspect_program(survey_.inputs);
};

void find_failures(const Survey& survey, Cache& cache, LibrariesSeen& seen) {
  State& state = *survey.guard_state;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    const DriverRecord& driver = survey.drivers[at];
    const PlanEntry& entry = state.plan[at];
    const DriverResult& checked = state.account.drivers[at].checked;
    if (!entry.was_rehearsed) continue;
    if (has_hung_device(checked)) {
      DriverHistory(cache, survey.inputs, driver.candidate, entry, {}).note_hang({});
    }
    auto failure = doubt_from_check(driver, entry, checked, os::file_clock());
    if (!failure) continue;
    const std::string& library = driver.candidate.library;
    failure->scope.files = files_behind(library, entry, seen.while_loading[library]);
    state.failures.emplace_back(*failure);
  }
}

// This check's failures replace the doubts that all programs had about its drivers. A single
// program's doubts stay, since a check lacks that program's libraries.
Doubts after_check(Doubts kept, const Survey& survey) {
  const State& state = *survey.guard_state;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    if (!state.plan[at].was_rehearsed || state.why_no_child) continue;
    std::erase_if(kept, [&](const Doubt& old) {
      return is_about(old, survey.drivers[at].candidate) && scope_of(old)->is_for_all_programs();
    });
  }
  for (const auto& failure : state.failures) add_doubt(kept, failure);
  return kept;
}

void keep_for_all_users(const Survey& survey) {
  const Settings& settings = survey.inputs.settings;
  const std::string folder = os::writable_machine_folder();
  if (folder.empty() || !settings.cache_folder.empty()) return;
  Doubts kept = recall_machine_doubts();
  if (kept.empty() && survey.guard_state->failures.empty()) return;
  std::erase_if(kept, [](const Doubt& old) {
    return !std::ranges::all_of(scope_of(old)->files, is_unchanged);
  });
  if (!keep_machine_doubts(after_check(std::move(kept), survey))) {
    account_in(survey).findings.push_back(cause::check_not_shared{folder});
  }
}

void keep_failures(const Survey& survey, LibrariesSeen& seen) {
  Cache cache = open_cache(survey);
  find_failures(survey, cache, seen);
  keep_doubts(cache, after_check(recall_doubts(cache), survey));
  keep_for_all_users(survey);
}

void renew_plan(Survey& survey, ChildRunner& runner) {
  Cache cache = open_cache_and_report(survey);
  take_in_endings(survey, cache);
  Doubts kept = recall_doubts(cache);
  cache.renew();
  keep_doubts(cache, std::move(kept));  // until this check has replaced them
  make_plan(survey, cache, runner);
}

}  // namespace

void check(Survey& survey, const OnWait& on_wait) {
  if (!begin(survey, Purpose::check)) return load_all_spares(survey);
  State& state = *survey.guard_state;
  const auto runner = runner_for(survey, os::Deadline::none(), on_wait);
  renew_plan(survey, *runner);
  load_all_spares(survey);

  SharedSteps steps;  // which no other thread shares
  StepWalker walker(steps);
  add_doubts_from_plan(survey, walker);
  settle_doubts(survey, walker, os::Deadline::none(), on_wait);

  if (state.account.origin == PlanOrigin::rehearsed) {
    runner->unavailable = state.why_no_child;
    DeviceChecker(survey, *runner).run();
    state.why_no_child = runner->unavailable;
    keep_failures(survey, runner->libraries_seen);
  }
  report_if_no_child(survey);
}

}  // namespace cleat::guard
