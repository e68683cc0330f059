// The test behind clChooseDeviceCLEAT: one kernel on one device of a driver that the program has
// loaded already, so no repair can follow. Several threads may run tests at once.
#include "guard/cache/history.h"
#include "guard/state.h"
#include "guard/trial.h"

namespace cleat::guard {
namespace {

// If the child never got as far as that device, no test has taken place. The driver works in the
// program, and may serve only one process at a time.
DeviceTest test_shown_by(const Outcome& outcome, const std::string& name) {
  if (const auto* out_of_time = std::get_if<OutOfTime>(&outcome.kind)) {
    return {.interruption = *out_of_time};
  }
  for (const auto& platform : outcome.result.platforms) {
    for (const auto& device : platform.devices) {
      if (device.checked && device.name == name) {
        return {.took_place = true, .fault = device.fault};
      }
    }
  }
  return {};
}

}  // namespace

DeviceTest test_device(const Survey& survey, const OfferedDevice& offered, os::Deadline deadline) {
  const size_t driver = offered.driver;
  const size_t number = offered.number;
  const DeviceInfo& device = offered.info;
  if (!is_guarded(survey)) return {};
  // The program may have locked itself down since start-up.
  if (!survey.inputs.has_consent && os::inspect_confinement() != os::Confinement::none) return {};

  const PlanEntry& entry = survey.guard_state->plan[driver];
  const Doubt doubt = DeviceAskedFor{encode(number, device.name, device.driver_version)};
  Cache cache = open_cache(survey);
  DriverHistory history(cache, survey.inputs, survey.drivers[driver].candidate, entry, {});
  if (history.recall_pass(doubt)) return {.took_place = true};

  const Program program = inspect_program(survey.inputs);
  GivenLibraries libraries = first_libraries_for(survey, program, driver);
  Trial trial{survey, program, libraries, driver, in_load_order(survey.drivers), entry.rivals};
  std::erase_if(trial.sequence, [&](size_t at) { return !survey.drivers[at].was_opened(); });
  const auto runner = runner_for(survey, deadline);
  const Outcome outcome =
      carry_out({.reach = reach_of(doubt), .only_device = number}, trial, *runner);
  keep_why_no_child(cache, survey.inputs.host, runner->unavailable);

  DeviceTest test = test_shown_by(outcome, device.name);
  if (test.took_place && !test.fault) history.keep_pass(doubt, {}, lifetime::of_pass);
  return test;
}

}  // namespace cleat::guard
