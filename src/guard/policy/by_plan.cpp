#include "guard/policy/by_plan.h"

#include <algorithm>

#include "loader/loading/decisions.h"

namespace cleat {
namespace {

Decision decide(const DriverRecord& driver, const PlanEntry& entry, bool lacks_hardware,
                const Inputs& inputs) {
  const Candidate& candidate = driver.candidate;
  const auto& platforms = entry.result.platforms;
  const bool strict = inputs.settings.strict;
  const bool was_empty = entry.has_passed() && answered_without_device(entry.result);
  // Two signs must agree, since the plan's alone may be stale.
  const bool cannot_have_device = was_empty && lacks_hardware;

  if (is_unregistered(candidate) && (!entry.is_adoptable || cannot_have_device)) {
    return {Use::withhold, not_registered(candidate)};
  }
  if (entry.shares_soname) {
    return {strict ? Use::withhold : Use::second_build, entry.fault, {}, entry.rivals};
  }
  if (entry.has_passed()) {
    if (auto rule = forecast_denial(inputs.rules, candidate.library, platforms)) {
      return {Use::withhold, rule};
    }
  }
  if (auto rule = fallback_for(inputs.rules, candidate.library, platforms)) {
    return {Use::fallback, rule};
  }
  // Where its platform would be listed, only the driver itself can give one.
  const bool would_be_listed = !platforms.empty() && may_list_empty_platform(candidate, inputs);
  if (cannot_have_device && !would_be_listed && !strict &&
      inputs.settings.skip_empty != SkipEmpty::never) {
    return {Use::no_hardware, cause::cannot_have_device{}};
  }
  return {};
}

void leave_out_unchosen(Survey& survey) {
  // A term that matches nothing may mean a device that was away during the rehearsal.
  bool every_term_matches = false;
  if (choose_among(survey, &every_term_matches).empty() || !every_term_matches) return;
  const auto is_unidentified = [](const DriverRecord& driver) {
    return !driver.is(Use::withhold) && !is_identified(driver.forecast.result.platforms);
  };
  if (needs_identity(survey.inputs) && std::ranges::any_of(survey.drivers, is_unidentified)) return;
  for (auto& driver : survey.drivers) {
    const auto& platforms = driver.forecast.result.platforms;
    if (driver.is(Use::load) && driver.forecast.is_known && device_count(platforms) != 0 &&
        offered_devices(platforms) == 0) {
      driver.decision = {Use::unwanted, cause::no_chosen_device{}};
    }
  }
}

// The first fault, if the check has tried every device and none worked.
Finding fault_of_every_device(const DriverResult& checked) {
  Finding first;
  for (const auto& platform : checked.platforms) {
    for (const auto& device : platform.devices) {
      // A custom device need not be able to build a kernel.
      if (!device.fault || (device.type & CL_DEVICE_TYPE_CUSTOM) != 0) return {};
      if (!first) first = device.fault;
    }
  }
  return first;
}

}  // namespace

void follow_plan(Survey& survey, const Plan& plan, const std::vector<bool>& lacks_hardware) {
  for (size_t at = 0; at < plan.size(); ++at) {
    DriverRecord& driver = survey.drivers[at];
    const PlanEntry& entry = plan[at];
    driver.position = entry.position;
    if (!entry.was_rehearsed) continue;
    driver.forecast = {entry.has_passed(), entry.result, entry.milliseconds};
    driver.request.preloads = entry.preloads;
    driver.request.lists_at_once = entry.lists_at_once;
    driver.decision = decide(driver, entry, lacks_hardware[at], survey.inputs);
  }
  if (!survey.inputs.selector.empty()) leave_out_unchosen(survey);
}

void follow_own_check(Survey& survey, const Survey& checked, const Account& found) {
  const auto has_passed = [](const DriverAccount& driver) {
    return working_devices(driver.checked.platforms) > 0;
  };
  if (std::ranges::none_of(found.drivers, has_passed)) return;
  for (size_t at = 0; at < checked.drivers.size(); ++at) {
    const DriverRecord& tried = checked.drivers[at];
    const Finding fault = fault_of_every_device(found.drivers[at].checked);
    for (auto& driver : survey.drivers) {
      if (!fault || driver.is(Use::withhold) ||
          driver.candidate.library != tried.candidate.library) {
        continue;
      }
      driver.decision = {Use::withhold, fault, tried.decision.note};
    }
  }
}

}  // namespace cleat
