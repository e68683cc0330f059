// The check: a fresh rehearsal, and then a kernel on every device, all outside this process.
#include <algorithm>
#include <deque>

#include "guard/cache/history.h"
#include "guard/state.h"
#include "guard/trial.h"
#include "loader/linker/diagnosis.h"
#include "loader/loading/decisions.h"

namespace cleat::guard {
namespace {

struct Examinee {
  DriverRecord& record;
  DriverResult& checked;
};
using Drivers = std::vector<Examinee*>;

// The devices are those of the forecast. One that a later child no longer lists stays unchecked.
void add_results(const ChildReport& report, size_t at, bool is_death_void, DriverResult& result) {
  const DriverResult& tried = report.drivers[at].result;
  if (!tried.output.empty()) result.output = tried.output;
  add_kernel_results(result.platforms, report, at, is_death_void);
  for (const auto& note : tried.notes) {
    const auto is_it = [&](const Finding& known) { return known.facts == note.facts; };
    if (is_unopened_library(note) && std::ranges::none_of(result.notes, is_it)) {
      result.notes.push_back(note);
    }
  }
  // Only this child has asked the driver for its KHR forms.
  for (size_t index = 0; index < std::min(tried.platforms.size(), result.platforms.size());
       ++index) {
    result.platforms[index].calls = tried.platforms[index].calls;
  }
}

constexpr int64_t exit_limit_ms = 5000;

// The devices work, so nothing is withheld for this.
void find_hang_at_exit(ChildRunner& runner, const Drivers& drivers, const ChildOptions& options) {
  for (Examinee* driver : drivers) {
    if (drivers.size() == 1 || runner.run({driver->record.request}, options).hung_at_exit) {
      driver->checked.notes.push_back(cause::hangs_at_exit{decimal(exit_limit_ms)});
    }
  }
}

// With `as_program`, the children get what a trial's do.
void run_kernels(ChildRunner& runner, Drivers drivers, const Program& program, bool as_program) {
  ChildOptions options{.kernels = kernels_of_all, .keeps_descriptors = as_program};
  options.exit_limit_ms = exit_limit_ms;
  if (as_program) options.host_libraries = program.libraries;
  while (!drivers.empty()) {
    std::vector<LoadRequest> requests;
    for (const Examinee* driver : drivers) requests.push_back(driver->record.request);
    const TrialChild child = examine_child(runner.run(requests, options), 0, requests, program);
    const ChildReport& report = child.report;
    // To be killed in a kernel, as for using too much memory, is a fault of that device.
    const auto reason = why_void(child);
    const bool is_void = reason && reason != VoidReason::ended_from_outside;
    for (size_t at = 0; at < drivers.size(); ++at)
      add_results(report, at, is_void, drivers[at]->checked);
    size_t& first = options.kernels.first_device;
    if (!report.death) {
      first = 0;
      if (report.hung_at_exit) find_hang_at_exit(runner, drivers, options);
      return;
    }
    if (report.death->device) {
      first = std::max(first, report.death->device->number) + 1;
    } else {
      drivers.erase(drivers.begin() + static_cast<std::ptrdiff_t>(report.death->driver));
      first = 0;
    }
  }
}

bool has_fault_that(bool (*test)(const Finding&), const DriverResult& result) {
  return std::ranges::any_of(result.platforms, [&](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices, test, &DeviceInfo::fault);
  });
}

// Then the driver is not at fault, and a new one would be no cure.
bool works_alone(ChildRunner& runner, const Examinee& driver) {
  // A hang would cost a second time-out, and its remedy blames nobody.
  const auto is_quick = [](const Finding& fault) { return fault && fault.cause != Cause::hung; };
  if (!has_fault_that(is_quick, driver.checked)) return false;
  const ChildReport alone = runner.run({driver.record.request}, {.kernels = kernels_of_all});
  return working_devices(alone.drivers[0].result.platforms) >
         working_devices(driver.checked.platforms);
}

void check_devices(Survey& survey, ChildRunner& runner) {
  State& state = *survey.guard_state;
  std::deque<Examinee> all;
  Drivers anywhere;
  Drivers only_here;  // these work in this program, and not in a bare child
  for (const size_t at : in_load_order(survey.drivers)) {
    DriverRecord& driver = survey.drivers[at];
    if (!driver.is(Use::load) || !driver.forecast.is_known) continue;
    DriverResult& checked = state.account.drivers[at].checked = driver.forecast.result;
    all.push_back({driver, checked});
    (state.plan[at].fault ? only_here : anywhere).push_back(&all.back());
  }
  const Program program = inspect_program(survey.inputs);
  run_kernels(runner, anywhere, program, false);
  run_kernels(runner, only_here, program, true);

  // A driver that works in a child may still be unable to load into this process.
  Linker process(survey.inputs.host.library_folders, os::loaded_modules());
  for (Examinee* driver : anywhere) {
    if (anywhere.size() > 1 && works_alone(runner, *driver)) {
      driver->record.decision.note = cause::works_alone{};
    }
    const Finding obstacle =
        predict_load_failure(driver->record.candidate.library, process, os::Confinement::none);
    if (!driver->checked.failure && obstacle.cause == Cause::held_by_process) {
      driver->checked.failure = obstacle;
    }
  }
}

// They replace the doubts that all programs had about these drivers. A single program's doubts
// stay, since a check lacks that program's libraries.
void keep_failures(const Survey& survey, Cache& cache, LibrariesSeen& seen) {
  State& state = *survey.guard_state;
  Doubts kept = recall_doubts(cache);
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    const DriverRecord& driver = survey.drivers[at];
    const PlanEntry& entry = state.plan[at];
    if (!entry.was_rehearsed) continue;
    std::erase_if(kept, [&](const Doubt& old) {
      return is_about(old, driver.candidate) && scope_of(old)->is_for_all_programs();
    });
    const auto is_hang = [](const Finding& fault) { return fault.cause == Cause::hung; };
    if (has_fault_that(is_hang, state.account.drivers[at].checked)) {
      DriverHistory(cache, survey.inputs, driver.candidate, entry, {}).note_hang();
    }
    auto failure =
        doubt_from_check(driver, state.account.drivers[at].checked, entry, os::file_clock());
    if (!failure) continue;
    Strings paths = seen.while_loading[failure->scope.library];
    paths.push_back(failure->scope.library);
    for (const auto& used : entry.libraries) paths.push_back(used.path);
    failure->scope.files = watch_files(std::move(paths));
    add_doubt(kept, state.failures.emplace_back(std::move(*failure)));
  }
  keep_doubts(cache, std::move(kept));
}

void renew_plan(Survey& survey, ChildRunner& runner) {
  Cache cache = open_cache(survey, account_in(survey).findings);
  show_endings(survey, update_endings(cache));
  Doubts kept = recall_doubts(cache);
  cache.renew();
  keep_doubts(cache, std::move(kept));  // until this check has replaced them
  make_plan(survey, cache, runner);
}

}  // namespace

void check(Survey& survey, const OnWait& on_wait) {
  State* state = begin(survey, true);
  if (state == nullptr) return load_all_spares(survey);
  const auto runner = runner_for(survey, os::Deadline::none(), on_wait);
  renew_plan(survey, *runner);
  load_all_spares(survey);
  SharedSteps steps;
  StepWalker walker(steps);
  add_doubts_from_plan(survey, walker);
  settle_doubts(survey, walker, os::Deadline::none(), on_wait);
  if (account_in(survey).origin != PlanOrigin::none) {
    runner->unavailable = state->why_no_child;
    check_devices(survey, *runner);
    state->why_no_child = runner->unavailable;
    Cache cache = open_cache(survey);
    keep_failures(survey, cache, runner->libraries_seen);
  }
  note_if_unavailable(survey);
}

}  // namespace cleat::guard
