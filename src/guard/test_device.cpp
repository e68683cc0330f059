// The test behind clChooseDeviceCLEAT. Any number of threads may be making one.
#include "guard/cache/history.h"
#include "guard/state.h"
#include "guard/trial.h"

namespace cleat::guard {

DeviceTest test_device(const Survey& survey, size_t driver, size_t number, const DeviceInfo& device,
                       os::Deadline deadline) {
  // The program may have locked itself down since start-up.
  if (!is_guarded(survey) ||
      (!survey.inputs.has_consent && os::inspect_confinement() != os::Confinement::none)) {
    return {};
  }
  const PlanEntry& entry = survey.guard_state->plan[driver];
  const Doubts doubts = {DeviceAskedFor{encode(number, device.name, device.driver_version)}};
  Cache cache = open_cache(survey);
  const LibraryClash none;
  DriverHistory history(cache, survey.inputs, survey.drivers[driver].candidate, entry, none);
  if (history.recall_pass(doubts[0])) return {true};

  Suspect suspect{driver, entry, doubts, in_load_order(survey.drivers)};
  std::erase_if(suspect.sequence, [&](size_t at) { return !survey.drivers[at].was_opened(); });
  const auto runner = make_process_runner(survey.inputs, deadline, {});
  runner->unavailable = recall_silent_child(cache);
  DeviceTest test =
      try_device(suspect, number, device.name, survey, inspect_program(survey.inputs), *runner);
  if (runner->interruption) return {.interruption = runner->interruption};
  keep_silent_child(cache, runner->unavailable);
  if (test.took_place && !test.fault) history.keep_pass(doubts[0], {}, lifetime::unlimited);
  return test;
}

}  // namespace cleat::guard
