#include "guard/policy/by_plan.h"

#include <algorithm>

#include "loader/loading/decisions.h"

namespace cleat {
namespace {

bool may_be_adopted(const PlanEntry& entry, bool cannot_have_device, bool is_eager) {
  if (!entry.is_adoptable || cannot_have_device) return false;
  return is_eager || !entry.fault;  // otherwise no trial would follow its death
}

bool may_stay_unloaded(const Candidate& driver, const PlanEntry& entry, const Inputs& inputs) {
  if (inputs.settings.strict || inputs.settings.skip_empty == SkipEmpty::never) return false;
  // Where its empty platform would be listed, only the driver itself can give one.
  return entry.result.platforms.empty() || !may_list_empty_platform(driver, inputs);
}

Decision decision_by(const PlanEntry& entry, const Candidate& driver, const Inputs& inputs,
                     bool lacks_hardware, bool is_eager) {
  // Two signs must agree, since the plan's alone may be stale.
  const bool cannot_have_device = entry.was_empty() && lacks_hardware;
  if (is_unregistered(driver) && !may_be_adopted(entry, cannot_have_device, is_eager)) {
    return {Use::withhold, not_registered(driver)};
  }
  if (entry.shares_soname) {
    return {
        inputs.settings.strict ? Use::withhold : Use::second_build, entry.fault, {}, entry.rivals};
  }
  const auto& platforms = entry.result.platforms;
  if (entry.has_passed()) {
    if (auto rule = forecast_denial(inputs.rules, driver.library, platforms)) {
      return {Use::withhold, rule};
    }
  }
  if (auto rule = fallback_for(inputs.rules, driver.library, platforms)) {
    return {Use::fallback, rule};
  }
  if (cannot_have_device && may_stay_unloaded(driver, entry, inputs)) {
    return {Use::no_hardware, cause::cannot_have_device{}};
  }
  return {};
}

bool lacks_identities(const DriverRecord& driver) {
  return !driver.is(Use::withhold) && !is_identified(driver.forecast.result.platforms);
}

// Leaves unloaded each driver of whose devices CLEAT_DEVICES chooses none.
void leave_out_unchosen(Survey& survey) {
  bool every_term_matches = false;
  const PlatformOrder chosen = choose_among(survey, &every_term_matches);
  // A term that matches nothing may mean a device that was away during the rehearsal.
  if (chosen.empty() || !every_term_matches) return;
  if (needs_identity(survey.inputs) && std::ranges::any_of(survey.drivers, lacks_identities)) {
    return;
  }
  for (auto& driver : survey.drivers) {
    if (!driver.is(Use::load) || !driver.forecast.is_known) continue;
    const auto& platforms = driver.forecast.result.platforms;
    if (device_count(platforms) != 0 && offered_devices(platforms) == 0) {
      driver.decision = {Use::unwanted, cause::no_chosen_device{}};
    }
  }
}

}  // namespace

void follow_plan(Survey& survey, const Plan& plan, const std::vector<bool>& lacks_hardware,
                 bool is_eager) {
  for (size_t at = 0; at < plan.size(); ++at) {
    DriverRecord& driver = survey.drivers[at];
    const PlanEntry& entry = plan[at];
    driver.position = entry.position;
    if (!entry.was_rehearsed) continue;
    driver.forecast = {entry.has_passed(), entry.result, entry.milliseconds};
    driver.request.preloads = entry.preloads;
    driver.request.lists_at_once = entry.lists_at_once;
    driver.decision =
        decision_by(entry, driver.candidate, survey.inputs, lacks_hardware[at], is_eager);
  }
  if (!survey.inputs.selector.empty()) leave_out_unchosen(survey);
}

Finding forecast_denial(const Rules& rules, const std::string& library,
                        const std::vector<PlatformInfo>& platforms) {
  if (rules_need_identity(rules) && !is_identified(platforms)) return {};
  return denial(rules, library, platforms);
}

Doubts doubts_from_plan(const PlanEntry& entry, const ClashSign& clash) {
  Doubts doubts;
  if (clash.note) {
    // Two compilers or thread pools get in each other's way only in a build.
    const bool needs_kernel = clash.is_compiler_or_pool && !entry.fault;
    doubts.emplace_back(ClashingLibrary{clash.note, needs_kernel ? Reach::kernel : Reach::listing});
  }
  // A trial could not clear a driver that shares a soname, so that one stays out without any.
  if (entry.fault && !entry.shares_soname) doubts.emplace_back(DiedInRehearsal{});
  return doubts;
}

}  // namespace cleat
