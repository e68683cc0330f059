#include "loader/loading/listing.h"

#include <algorithm>
#include <map>

namespace cleat {
namespace {

// The platforms of the loaded drivers, with their devices if those have been counted.
PlatformOrder loaded_platforms(const Survey& survey) {
  PlatformOrder order;
  for (size_t index = 0; index < survey.drivers.size(); ++index) {
    const DriverRecord& driver = survey.drivers[index];
    if (!driver.is(Use::load)) continue;
    const Driver& loaded = driver.live.driver;
    const bool is_counted = loaded.reached >= Stage::count;
    const auto& known = (is_counted ? loaded.result : driver.forecast.result).platforms;
    for (size_t at = 0; at < loaded.platforms.size(); ++at) {
      order.push_back({.driver = &driver.candidate,
                       .owner = index,
                       .number = at,
                       .counts = at < known.size() ? known[at].counts : DeviceCounts(),
                       .is_counted = is_counted});
    }
  }
  return order;
}

}  // namespace

// Counting initialises a driver's devices, so it is done only where it decides something.
std::vector<bool> drivers_to_count(const Survey& survey) {
  const Settings& settings = survey.inputs.settings;
  const auto turns_on_others = [](const DriverRecord& driver) {
    return driver.is(Use::no_hardware) || driver.is(Use::unwanted) ||
           (driver.is(Use::load) && is_unregistered(driver.candidate));
  };
  std::vector counted(survey.drivers.size(), std::ranges::any_of(survey.drivers, turns_on_others));
  const PlatformOrder order = loaded_platforms(survey);
  std::map<size_t, size_t> group_sizes;
  for (const auto& listed : order) ++group_sizes[sort_group(*listed.driver, settings)];
  for (const auto& listed : order) {
    const Candidate& driver = *listed.driver;
    if ((is_sorted_by_devices(driver, settings) && group_sizes[sort_group(driver, settings)] > 1) ||
        (settings.skip_empty == SkipEmpty::everywhere && order.size() > 1) ||
        survey.drivers[listed.owner].forecast.result.failure.cause == Cause::too_many_devices) {
      counted[listed.owner] = true;
    }
  }
  return counted;
}

PlatformOrder final_order(Survey& survey) {
  const Settings& settings = survey.inputs.settings;
  PlatformOrder order;
  if (filters_devices(survey)) {
    order = choose_among(survey);
    std::erase_if(order, [&](const ListedPlatform& platform) {
      return !survey.drivers[platform.owner].is(Use::load);
    });
  } else {
    order = loaded_platforms(survey);
    sort_platforms(order, settings);
  }
  leave_out_empty_platforms(order, settings);
  return order;
}

}  // namespace cleat
