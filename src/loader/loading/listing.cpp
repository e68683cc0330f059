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

// How many registered platforms each sort_group() has. Those of a driver that was left unloaded
// count too: if the others turn out to be empty, it is loaded after all.
std::map<size_t, size_t> sort_group_sizes(const Survey& survey) {
  std::map<size_t, size_t> sizes;
  for (const auto& driver : survey.drivers) {
    if (is_unregistered(driver.candidate)) continue;
    size_t& size = sizes[sort_group(driver.candidate, survey.inputs.settings)];
    if (driver.is(Use::load)) size += driver.live.driver.platforms.size();
    if (driver.is(Use::no_hardware)) size += driver.forecast.result.platforms.size();
  }
  return sizes;
}

}  // namespace

std::vector<bool> drivers_to_count(const Survey& survey) {
  const Settings& settings = survey.inputs.settings;
  const PlatformOrder platforms = loaded_platforms(survey);
  std::map<size_t, size_t> group_sizes = sort_group_sizes(survey);
  const bool skips_everywhere =
      settings.skip_empty == SkipEmpty::everywhere && platforms.size() > 1;
  const bool has_adopted = std::ranges::any_of(
      platforms, [](const ListedPlatform& platform) { return is_unregistered(*platform.driver); });

  std::vector<bool> counted(survey.drivers.size());
  for (const auto& platform : platforms) {
    const Candidate& driver = *platform.driver;
    const Forecast& forecast = survey.drivers[platform.owner].forecast;
    const bool is_sorted_among_others =
        is_sorted_by_devices(driver, settings) && group_sizes[sort_group(driver, settings)] > 1;
    // An adopted driver is kept only if it has a device, and goes ahead of an empty platform.
    const bool decides_adoption =
        has_adopted && (is_unregistered(driver) || !platform.has_device());
    // Cleat refuses a driver that claims an absurd number of devices, but only if it does so here.
    const bool may_be_refused = forecast.result.failure.cause == Cause::too_many_devices;
    if (is_sorted_among_others || skips_everywhere || decides_adoption || may_be_refused) {
      counted[platform.owner] = true;
    }
  }
  return counted;
}

PlatformOrder final_order(Survey& survey) {
  const Settings& settings = survey.inputs.settings;
  PlatformOrder order;
  if (filters_devices(survey)) {
    order = choose_among(survey);  // which also lists the spare drivers that were not loaded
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
