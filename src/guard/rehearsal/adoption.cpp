#include "guard/rehearsal/adoption.h"

#include <algorithm>

#include "base/log.h"
#include "guard/rehearsal/rehearsal.h"
#include "loader/discovery/known_drivers.h"
#include "loader/loading/decisions.h"
#include "os/process.h"

namespace cleat {
namespace {

// Nothing if the last driver of the trial has cost the others no device.
Finding harm_done(const ChildReport& report, const Inputs& inputs, const Plan& plan,
                  const std::vector<size_t>& earlier) {
  if (report.death && report.death->driver == earlier.size()) {
    return report.death->finding ? report.death->finding : cause::no_device{};
  }
  for (size_t at = 0; at < earlier.size(); ++at) {
    if (report.death ? report.death->driver == at
                     : device_count(report.drivers[at].result.platforms) <
                           device_count(plan[earlier[at]].result.platforms)) {
      return cause::clash{inputs.discovery.drivers[earlier[at]].label};
    }
  }
  return {};
}

// Its entry names another of its libraries, and the user has left that out.
bool is_unwanted(const Candidate& driver, const Inputs& inputs, const Plan& plan) {
  const auto& entries = inputs.discovery.drivers;
  const KnownDriver* known = known_driver_for(driver.library);
  for (size_t at = 0; at < entries.size(); ++at) {
    if (known_driver_for(entries[at].library) != known) continue;
    if (entries[at].refusal.cause == Cause::excluded ||
        denial_by_name(inputs.rules, entries[at].library) || has_gpu(plan[at].result.platforms)) {
      return true;
    }
  }
  return false;
}

ChildReport run_announcing_wait(ChildRunner& runner, const std::vector<LoadRequest>& requests) {
  const int64_t due = os::monotonic_microseconds() + long_wait_ms * 1000;
  const std::function<void()> usual = runner.meanwhile;
  runner.meanwhile = [&, is_announced = false]() mutable {
    if (usual) usual();
    if (os::monotonic_microseconds() < due || std::exchange(is_announced, true)) return;
    log(LogLevel::warn, {}, cause::waiting_for_unregistered{requests.back().name});
  };
  ChildReport report = runner.run(requests, {.is_rehearsal = true});
  runner.meanwhile = usual;
  return report;
}

}  // namespace

void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs, Plan& plan,
                        std::vector<size_t> loadable) {
  const auto& drivers = inputs.discovery.drivers;
  if (std::ranges::any_of(loadable,
                          [&](size_t at) { return has_gpu(plan[at].result.platforms); })) {
    return;
  }
  for (size_t at = 0; at < drivers.size(); ++at) {
    if (!is_unregistered(drivers[at]) || drivers[at].refusal ||
        is_unwanted(drivers[at], inputs, plan)) {
      continue;
    }
    std::vector<LoadRequest> requests;
    for (const size_t earlier : loadable) {
      requests.push_back(rehearsal_request(drivers[earlier], plan[earlier]));
    }
    requests.push_back(rehearsal_request(drivers[at], plan[at]));
    const ChildReport report = run_announcing_wait(runner, requests);
    if (runner.has_stopped()) return;

    PlanEntry& entry = plan[at];
    DriverResult& result = entry.result = report.drivers.back().result;
    entry.was_rehearsed = true;
    entry.milliseconds = report.drivers.back().milliseconds;
    Finding obstacle = harm_done(report, inputs, plan, loadable);
    if (report.death) entry.fault = obstacle;
    // Its own crash is a doubt like any other, but no program should wait again for a driver that
    // nobody asked for. One that had no device may merely have been busy.
    entry.is_adoptable = report.death
                             ? report.death->kind == Death::Kind::crash && is_death(obstacle)
                             : !obstacle && (!result.failure || answered_without_device(result));
    if (!obstacle && device_count(result.platforms) == 0) {
      obstacle = result.failure ? result.failure : cause::no_device{};
    }
    if (obstacle) result.notes.push_back(cause::not_adopted{reason_for(obstacle)});
    if (!obstacle && !forecast_denial(inputs.rules, drivers[at].library, result.platforms)) {
      loadable.push_back(at);
    }
  }
}

}  // namespace cleat
