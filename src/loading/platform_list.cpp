#include "loading/platform_list.h"

#include <algorithm>

#include "base/sort.h"
#include "driver/query.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

std::optional<ChosenDevices> chosen_in(const PlatformInfo& platform, bool by_selector) {
  ChosenDevices chosen;
  for (size_t at = 0; at < platform.devices.size(); ++at) {
    const DeviceInfo& device = platform.devices[at];
    if (device.choice.removal) continue;
    chosen.push_back({static_cast<cl_device_id>(device.handle), device.type, device.choice.place,
                      at < platform.counts.all});
  }
  const auto by_place = [](const ChosenDevice& one, const ChosenDevice& other) {
    return one.place < other.place;
  };
  if (!by_selector && chosen.size() == platform.devices.size() &&
      std::is_sorted(chosen.begin(), chosen.end(), by_place)) {
    return std::nullopt;
  }
  sort_stably(chosen, by_place);
  return chosen;
}

}  // namespace

PlatformOrder PlatformList::choose() {
  PlatformOrder order;
  for (size_t index = 0; index < drivers_.size(); ++index) {
    LoadedDriver& loaded = drivers_[index];
    if (loaded.is_deferred || (!loaded.driver.failure && !loaded.driver.platforms.empty())) {
      add_platforms(order, *loaded.candidate, index, loaded.described);
    }
  }
  choose_devices(order, inputs_, inputs_.selector);
  return order;
}

PlatformOrder PlatformList::count_and_sort(Markers::Scope& marker) {
  const Settings& settings = inputs_.settings;
  PlatformOrder order;
  std::vector<size_t> group_sizes;
  for (size_t index = 0; index < drivers_.size(); ++index) {
    const LoadedDriver& loaded = drivers_[index];
    const size_t group = sort_group(*loaded.candidate, settings);
    group_sizes.resize(std::max(group_sizes.size(), group + 1));
    group_sizes[group] += loaded.driver.platforms.size();
    for (size_t at = 0; at < loaded.driver.platforms.size(); ++at) {
      order.push_back({loaded.candidate, index, at,
                       loaded.described.empty() ? DeviceCounts() : loaded.described[at].counts});
    }
  }
  for (auto& listed : order) {
    // Only good news is taken from the plan: the device may merely have been busy. And counting
    // initialises devices, so it is done only where it decides something.
    if (listed.counts != DeviceCounts() || drivers_[listed.owner].stands_in ||
        !is_sorted_by_devices(*listed.driver, settings) ||
        group_sizes[sort_group(*listed.driver, settings)] == 1) {
      continue;
    }
    LoadedDriver& loaded = drivers_[listed.owner];
    marker.mark(listed.driver->library);
    if (!os::survives(
            [&] { listed.counts = count_devices(loaded.driver.platforms[listed.number]); })) {
      loaded.driver.failure = cause::threw{};
    }
    if (listed.counts != DeviceCounts()) loaded.described.clear();
  }
  sort_platforms(order, settings);
  return order;
}

void PlatformList::put_in_order(Markers::Scope& marker) {
  ordered_.clear();
  for (const auto& listed : chooses_devices(inputs_) ? choose() : count_and_sort(marker)) {
    const LoadedDriver& loaded = drivers_[listed.owner];
    if (loaded.driver.failure) continue;
    const Platform& platform = loaded.driver.platforms[listed.number];
    ordered_.push_back(&platform);
    Entry& entry = entries_.emplace(platform.id, Entry{&platform, &loaded}).first->second;
    if (listed.info != nullptr) entry.chosen = chosen_in(*listed.info, !inputs_.selector.empty());
  }
  is_ordered_ = true;
}

const Platform* PlatformList::at(size_t index) const {
  if (is_ordered_) return index < ordered_.size() ? ordered_[index] : nullptr;
  for (const auto& loaded : drivers_) {
    if (!loaded.finished) continue;
    if (index < loaded.driver.platforms.size()) return &loaded.driver.platforms[index];
    index -= loaded.driver.platforms.size();
  }
  return nullptr;
}

const PlatformList::Entry* PlatformList::find(cl_platform_id platform) const {
  if (!is_ordered_) return nullptr;
  const auto found = entries_.find(platform);
  return found != entries_.end() ? &found->second : nullptr;
}

const Platform* PlatformList::default_platform() const {
  const uint64_t index = inputs_.settings.default_platform.value_or(0);
  return at(static_cast<size_t>(std::min<uint64_t>(index, SIZE_MAX)));
}

}  // namespace cleat
