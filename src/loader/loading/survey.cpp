#include "loader/loading/survey.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace cleat {
namespace {

// A device that the driver no longer lists in that place is left alone.
void apply(const DeviceFault& fault, std::vector<PlatformInfo>& platforms) {
  if (fault.platform >= platforms.size()) return;
  auto& devices = platforms[fault.platform].devices;
  if (fault.device >= devices.size() || devices[fault.device].name != fault.name) return;
  devices[fault.device].fault = fault.fault;
  devices[fault.device].standing = fault.standing;
}

}  // namespace

Survey::Survey(Inputs&& found) : inputs(std::move(found)) {
  drivers.resize(inputs.discovery.drivers.size());
  for (size_t at = 0; at < drivers.size(); ++at) {
    drivers[at].candidate = inputs.discovery.drivers[at];
  }
}

std::vector<size_t> in_load_order(const DriverRecords& drivers) {
  std::vector<size_t> order(drivers.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t at) { return drivers[at].position; });
  return order;
}

bool binds_at_once(const Survey& survey) {
  if (survey.is_advised_to_bind_at_once) return true;
  std::set<std::string_view> folders;
  for (const auto& driver : survey.drivers) {
    if (driver.is(Use::load)) folders.insert(driver.candidate.folder);
  }
  return folders.size() > 1;
}

std::vector<PlatformInfo>& known_platforms(DriverRecord& driver) {
  return (driver.was_opened() ? driver.live.driver.result : driver.forecast.result).platforms;
}

bool seems_to_have_device(const DriverRecord& driver) {
  const Driver& loaded = driver.live.driver;
  if (loaded.reached >= Stage::count) return has_counted_device(loaded.result.platforms);
  return !loaded.platforms.empty() &&
         (!driver.forecast.is_known || has_counted_device(driver.forecast.result.platforms));
}

bool contradicts_forecast(const DriverRecord& driver) {
  const Driver& loaded = driver.live.driver;
  const auto& forecast = driver.forecast.result.platforms;
  if (!driver.was_opened() || !driver.forecast.is_known) return false;
  // A library that does not open in this program says nothing about the machine.
  if (loaded.result.failure) {
    return answered_without_device(loaded.result) && device_count(forecast) != 0;
  }
  if (loaded.reached >= Stage::describe) {
    return !have_same_devices(loaded.result.platforms, forecast);
  }
  return loaded.reached == Stage::count && !have_same_counts(loaded.result.platforms, forecast);
}

bool filters_devices(const Survey& survey) {
  return chooses_devices(survey.inputs) ||
         std::ranges::any_of(survey.drivers, [](const DriverRecord& driver) {
           return !driver.decision.faults.empty();
         });
}

PlatformOrder choose_among(Survey& survey, bool* every_term_matches) {
  PlatformOrder order;
  for (size_t index = 0; index < survey.drivers.size(); ++index) {
    DriverRecord& driver = survey.drivers[index];
    if (driver.is(Use::withhold) || driver.is(Use::second_build)) continue;
    for (const auto& fault : driver.decision.faults) apply(fault, known_platforms(driver));
    add_platforms(order, driver.candidate, index, known_platforms(driver));
  }
  const bool all_match = choose_devices(order, survey.inputs, survey.inputs.selector);
  if (every_term_matches != nullptr) *every_term_matches = all_match;
  return order;
}

}  // namespace cleat
