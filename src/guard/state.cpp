#include "guard/state.h"

#include <algorithm>

#include "guard/cache/history.h"
#include "guard/os/child.h"
#include "os/conventions.h"

namespace cleat::guard {
namespace {

Finding why_off(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  const Circumstances process{
      .probe = settings.probe,
      .is_set_uid = settings.privileged && !os::conventions.privileged_may_spawn,
      .is_below_child = !settings.environment.get(os::child_variable).empty(),
      .confinement = inputs.host.confinement};
  if (auto reason = why_guard_is_off(process)) return reason;
  return os::why_library_cannot_run(inputs.host.own_file);
}

Cache cache_for(const Survey& survey, Findings& findings) {
  const Settings& settings = survey.inputs.settings;
  if (settings.privileged) findings.push_back(cause::no_cache_when_privileged{});
  if (!uses_cache(settings, survey.guard_state->purpose)) return {};
  return {settings, findings};
}

}  // namespace

bool begin(Survey& survey, Purpose purpose) {
  // An earlier attempt may have run out of time or memory, and left one behind.
  survey.guard_state = std::make_shared<State>();
  survey.is_advised_to_bind_at_once = false;
  State& state = *survey.guard_state;
  state.account.drivers.resize(survey.drivers.size());
  if (auto reason = why_off(survey.inputs)) {
    state.account.findings.push_back(std::move(reason));
    return false;
  }
  const auto is_refused = [](const DriverRecord& driver) { return bool{driver.candidate.refusal}; };
  if (std::ranges::all_of(survey.drivers, is_refused)) return false;

  state.is_on = true;
  state.purpose = purpose;
  state.plan.resize(survey.drivers.size());
  state.doubted.resize(survey.drivers.size());
  return true;
}

Cache open_cache(const Survey& survey) {
  Findings reported_already;
  return cache_for(survey, reported_already);
}

Cache open_cache_and_report(const Survey& survey) {
  return cache_for(survey, account_in(survey).findings);
}

std::unique_ptr<ChildRunner> runner_for(const Survey& survey, os::Deadline deadline,
                                        const OnWait& on_wait) {
  auto runner = make_process_runner(survey.inputs, deadline, on_wait);
  const bool is_check = survey.guard_state->purpose == Purpose::check;
  runner->switches_caches_off = is_check;
  runner->unavailable = survey.guard_state->why_no_child;
  if (!runner->unavailable && !is_check) {
    Cache cache = open_cache(survey);
    runner->unavailable = recall_why_no_child(cache, survey.inputs.host);
  }
  return runner;
}

void report_if_no_child(const Survey& survey) {
  const Finding& reason = survey.guard_state->why_no_child;
  if (!reason) return;
  Findings& findings = account_in(survey).findings;
  findings.insert(findings.begin(), reason);
  Cache cache = open_cache(survey);
  keep_why_no_child(cache, survey.inputs.host, reason);
}

Account account_of(const Survey& survey) {
  if (survey.guard_state) return survey.guard_state->account;
  return {.drivers = std::vector<DriverAccount>(survey.drivers.size())};
}

}  // namespace cleat::guard
