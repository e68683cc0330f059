#include "guard/policy/checks.h"

#include <algorithm>

namespace cleat {
namespace {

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

bool is_void_in_check(const TrialChild& child) {
  const auto reason = why_void(child);
  return reason.has_value() && *reason != VoidReason::ended_from_outside;
}

bool is_worth_checking_alone(const DriverResult& checked) {
  for (const auto& platform : checked.platforms) {
    for (const auto& device : platform.devices) {
      // Not after a hang: it would cost a second time-out, and the message would be the same.
      if (device.fault && device.fault.cause != Cause::hung) return true;
    }
  }
  return false;
}

std::optional<Failed> doubt_from_check(const DriverRecord& driver, const PlanEntry& entry,
                                       const DriverResult& checked, uint64_t now) {
  const bool failed_in_kernel = has_failed_kernel(checked);
  const bool died_loading =
      driver.is(Use::withhold) && is_death(entry.fault) && !is_unregistered(driver.candidate);
  if (!failed_in_kernel && !died_loading) return std::nullopt;
  Failed failed{.scope = {driver.candidate.library}, .since = now};
  if (failed_in_kernel) failed.reach = Reach::kernel;
  // What fails with no other library beside it has nothing to be repaired against.
  if (driver.decision.note.cause == Cause::works_alone) {
    failed.may_repair = true;
    failed.note = driver.decision.note;
  }
  return failed;
}

void follow_own_check(Survey& survey, const Survey& check, const Account& found) {
  const auto has_working_device = [](const DriverAccount& driver) {
    return working_devices(driver.checked.platforms) > 0;
  };
  if (std::ranges::none_of(found.drivers, has_working_device)) return;
  for (size_t at = 0; at < check.drivers.size(); ++at) {
    const Finding fault = fault_of_every_device(found.drivers[at].checked);
    if (!fault) continue;
    // The check made a search of its own, so its drivers may have other numbers.
    const DriverRecord& failed = check.drivers[at];
    for (auto& driver : survey.drivers) {
      if (driver.candidate.library == failed.candidate.library && !driver.is(Use::withhold)) {
        driver.decision = {Use::withhold, fault, failed.decision.note};
      }
    }
  }
}

}  // namespace cleat
