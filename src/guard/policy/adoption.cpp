#include "guard/policy/adoption.h"

#include <algorithm>

#include "guard/policy/by_plan.h"
#include "loader/discovery/known_drivers.h"

namespace cleat {
namespace {

// An entry names another library of the same driver, and the user has left that out.
bool is_unwanted(const Candidate& driver, const Inputs& inputs, const Plan& plan) {
  const auto& entries = inputs.discovery.drivers;
  const KnownDriver* known = known_driver_for(driver.library);
  for (size_t at = 0; at < entries.size(); ++at) {
    if (known_driver_for(entries[at].library) != known) continue;
    if (entries[at].refusal.cause == Cause::excluded) return true;
    if (denial_by_name(inputs.rules, entries[at].library)) return true;
    // It has a GPU and yet is not among the loadable drivers, so a rule denies that GPU.
    if (has_gpu(plan[at].result.platforms)) return true;
  }
  return false;
}

// Its own death, or a clash with an earlier driver that died or lost a device. Otherwise nothing.
Finding harm_done(const ChildReport& report, const std::vector<size_t>& earlier,
                  const Inputs& inputs, const Plan& plan) {
  const auto clash_with = [&](size_t place) -> Finding {
    return cause::clash{inputs.discovery.drivers[earlier[place]].label};
  };
  if (const auto& death = report.death) {
    if (death->driver < earlier.size()) return clash_with(death->driver);
    // Cleat's own trouble is no crash to report, but the driver has shown no device either.
    if (death->kind == Death::Kind::lost) return cause::no_device{};
    return death->finding;
  }
  for (size_t place = 0; place < earlier.size(); ++place) {
    if (device_count(report.drivers[place].result.platforms) <
        device_count(plan[earlier[place]].result.platforms)) {
      return clash_with(place);
    }
  }
  return {};
}

bool is_adoptable(const ChildReport& report, const Finding& harm) {
  // Its own crash is a doubt like any other. But no program should wait for a hang again, for the
  // sake of a driver that nobody asked for.
  if (report.death) return report.death->kind == Death::Kind::crash && is_death(harm);
  if (harm) return false;
  // One that had no device may merely have been busy.
  const DriverResult& result = report.drivers.back().result;
  return !result.failure || answered_without_device(result);
}

// Why the program will not get a device of it, if the plan holds. Nothing if it will.
Finding why_not_used(const DriverResult& result, const Finding& harm) {
  if (harm) return harm;
  if (device_count(result.platforms) != 0) return {};
  if (result.failure) return result.failure;
  return cause::no_device{};
}

}  // namespace

std::vector<size_t> drivers_to_try_adopting(const Inputs& inputs, const Plan& plan,
                                            const std::vector<size_t>& loadable) {
  for (const size_t at : loadable) {
    if (has_gpu(plan[at].result.platforms)) return {};
  }
  std::vector<size_t> chosen;
  for (size_t at = 0; at < plan.size(); ++at) {
    const Candidate& driver = inputs.discovery.drivers[at];
    if (is_unregistered(driver) && !driver.refusal && !is_unwanted(driver, inputs, plan)) {
      chosen.push_back(at);
    }
  }
  return chosen;
}

Adoption judge_adoption(size_t driver, const ChildReport& report,
                        const std::vector<size_t>& earlier, const Inputs& inputs,
                        const Plan& plan) {
  const Finding harm = harm_done(report, earlier, inputs, plan);
  Adoption adoption{plan[driver]};
  PlanEntry& entry = adoption.entry;
  entry.was_rehearsed = true;
  entry.result = report.drivers.back().result;
  entry.milliseconds = report.drivers.back().milliseconds;
  if (report.death) entry.fault = harm;
  entry.is_adoptable = is_adoptable(report, harm);
  if (const Finding reason = why_not_used(entry.result, harm)) {
    entry.result.notes.push_back(cause::not_adopted{reason_for(reason)});
    return adoption;
  }
  const std::string& library = inputs.discovery.drivers[driver].library;
  adoption.joins_the_others = !forecast_denial(inputs.rules, library, entry.result.platforms);
  return adoption;
}

}  // namespace cleat
