#include "guard/device_trial.h"

#include "guard/policy/choosing.h"
#include "guard/trial.h"

namespace cleat::guard {

DeviceTrial::DeviceTrial(const Survey& survey, const OfferedDevice& device, DeviceSearch& search)
    : survey_(survey),
      device_(device),
      driver_(survey.drivers[device.driver]),
      entry_(survey.guard_state->plan[device.driver]),
      search_(search),
      doubt_(DeviceAskedFor{encode(device.info.name, device.info.driver_version), device.number}),
      key_(encode(device.driver, question_of(doubt_))) {}

bool DeviceTrial::has_failed() const {
  const auto test = search_.tests.find(key_);
  return test != search_.tests.end() && test->second.fault;
}

std::optional<DeviceTest> DeviceTrial::known_result() {
  if (!search_.tests.contains(key_)) {
    if (!history().recall_pass(doubt_)) return std::nullopt;
    search_.tests[key_] = {.took_place = true};
  }
  return search_.tests[key_];
}

NextStep DeviceTrial::run(const Program& program, ChildRunner& runner) {
  GivenLibraries libraries = first_libraries_for(survey_, program, device_.driver);
  Trial trial{survey_,      program, libraries, device_.driver, in_load_order(survey_.drivers),
              entry_.rivals};
  std::erase_if(trial.sequence, [&](size_t at) {
    return !survey_.drivers[at].is(Use::load) && !survey_.drivers[at].was_opened();
  });
  Facts facts{.doubts = {doubt_}, .share_ms = runner.share_ms};
  // Another device of the driver's may have hung, which matters only while others are waiting.
  facts.has_hung_lately = runner.share_ms && history().has_hung_lately(runner.share_ms);
  NextStep step = run_trial(facts, trial, runner);
  if (std::holds_alternative<OutOfTime>(step)) return step;

  const Outcome& outcome = *deciding_outcome(facts);
  const DeviceTest test = test_shown_by(outcome, device_.info.name, driver_.was_opened());
  search_.tests[key_] = test;
  keep(outcome, test);
  if (test.fault.cause == Cause::hung && !facts.has_hung_lately) {
    history().note_hang(runner.share_ms);
  }
  return step;
}

void DeviceTrial::keep(const Outcome& outcome, const DeviceTest& test) {
  if (test.took_place && !test.fault) history().keep_pass(doubt_, {}, lifetime::of_pass);
  const std::string& library = driver_.candidate.library;
  if (auto failure = doubt_from_choice(library, outcome, driver_.was_opened(), os::file_clock())) {
    failure->scope.files = files_behind(library, entry_, outcome.libraries);
    keep_doubt(cache(), std::move(*failure));
  }
}

Cache& DeviceTrial::cache() {
  if (!cache_) cache_.emplace(open_cache(survey_));
  return *cache_;
}

DriverHistory DeviceTrial::history() {
  return {cache(), survey_.inputs, driver_.candidate, entry_, {}};
}

DeviceTest test_device(const Survey& survey, const OfferedDevice& device, bool is_last,
                       DeviceSearch& search) {
  if (!is_guarded(survey)) return {};
  // The program may have locked itself down since start-up. Once this call has a test, it has not.
  const bool may_be_confined = search.tests.empty() && !survey.inputs.has_consent;
  if (may_be_confined && os::inspect_confinement() != os::Confinement::none) return {};
  DeviceTrial trial(survey, device, search);
  if (auto known = trial.known_result()) return std::move(*known);

  const auto runner = runner_for(survey, search.deadline);
  if (!is_last) runner->share_ms = share_of(search.limit_ms, survey.inputs.settings.timeout_ms);
  const NextStep step = trial.run(inspect_program(survey.inputs), *runner);
  Cache cache = open_cache(survey);
  keep_why_no_child(cache, survey.inputs.host, runner->unavailable);
  if (const auto* out_of_time = std::get_if<OutOfTime>(&step)) {
    return {.interruption = *out_of_time};
  }
  return *trial.known_result();
}

}  // namespace cleat::guard
