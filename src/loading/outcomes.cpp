#include "loading/outcomes.h"

#include "driver/query.h"
#include "os/exceptions.h"

namespace cleat {

void identify_if_safe(std::vector<PlatformInfo>& platforms, const DriverPlan& planned) {
  for (const auto& note : planned.result.notes) {
    if (note.cause == Cause::dies_when_identified) return;
  }
  identify(platforms);
}

bool went_smoothly(const Inputs& inputs, const Plan& plan, const Loaded& loaded) {
  if (!inputs.findings.empty() || !plan.findings.empty() || !loaded.layers.empty() ||
      chooses_devices(inputs) || inputs.settings.default_platform ||
      plan.drivers.size() != inputs.discovery.drivers.size()) {
    return false;
  }
  bool has_device = false;
  for (const auto& entry : loaded.drivers) {
    if (entry.driver.failure && !entry.stands_in) return false;
    has_device = has_device || device_count(entry.described) != 0;
  }
  return has_device;
}

std::vector<DriverOutcome> outcomes_of(const Loaded& loaded, const Plan& plan, bool ask_drivers) {
  std::vector<DriverOutcome> outcomes;
  for (const auto& entry : loaded.drivers) {
    const Driver& driver = entry.driver;
    DriverOutcome& outcome = outcomes.emplace_back();
    outcome.result = {driver.failure, driver.notes, {}, entry.described};
    outcome.library = driver.library;
    if (driver.opened) outcome.load_microseconds = entry.microseconds;
    outcome.is_loaded = !driver.failure && !driver.platforms.empty();
    outcome.is_deferred = entry.is_deferred;
    outcome.platform_count = outcome.is_loaded ? driver.platforms.size() : 0;
    outcome.devices_known = ask_drivers || !entry.described.empty();
    if (!ask_drivers || !outcome.is_loaded || entry.stands_in) continue;
    auto& platforms = outcome.result.platforms;
    const bool survived = os::survives([&] {
      if (device_count(platforms) == 0) platforms = describe(driver.platforms, announce_nothing);
      identify_if_safe(platforms, plan.drivers[outcomes.size() - 1]);
      for (size_t index = 0; index < platforms.size(); ++index) {
        platforms[index].calls = call_support(driver.platforms[index]);
      }
    });
    if (!survived) outcome.result.failure = cause::threw{};
  }
  return outcomes;
}

}  // namespace cleat
