#include "loader/loading/platform_list.h"

#include <algorithm>

namespace cleat {
namespace {

std::optional<ChosenDevices> chosen_in(const PlatformInfo& platform, bool by_selector) {
  ChosenDevices chosen;
  for (const DeviceInfo& device : platform.devices) {
    if (device.choice.removal) continue;
    chosen.push_back({static_cast<cl_device_id>(device.handle), device.type, device.choice.place});
  }
  const auto by_place = [](const ChosenDevice& one, const ChosenDevice& other) {
    return one.place < other.place;
  };
  if (!by_selector && chosen.size() == platform.devices.size() &&
      std::is_sorted(chosen.begin(), chosen.end(), by_place)) {
    return std::nullopt;
  }
  std::ranges::stable_sort(chosen, by_place);
  return chosen;
}

}  // namespace

void PlatformList::put_in_order(const PlatformOrder& order) {
  ordered_.clear();
  for (const auto& listed : order) {
    const Platform& platform = survey_.drivers[listed.owner].live.driver.platforms[listed.number];
    ordered_.push_back(&platform);
    Entry& entry = entries_.insert_or_assign(platform.id, Entry{&platform}).first->second;
    if (listed.info != nullptr) {
      entry.chosen = chosen_in(*listed.info, !survey_.inputs.selector.empty());
    }
  }
  is_ordered_ = true;
}

const Platform* PlatformList::at(size_t index) const {
  if (is_ordered_) return index < ordered_.size() ? ordered_[index] : nullptr;
  for (const auto& driver : survey_.drivers) {
    if (!std::atomic_ref(driver.live.is_visible)) continue;
    const auto& platforms = driver.live.driver.platforms;
    if (index < platforms.size()) return &platforms[index];
    index -= platforms.size();
  }
  return nullptr;
}

const Platform* PlatformList::with_id(cl_platform_id platform) const {
  if (const Entry* entry = find(platform)) return entry->platform;
  for (size_t index = 0; const Platform* listed = at(index); ++index) {
    if (listed->id == platform) return listed;
  }
  return nullptr;
}

const PlatformList::Entry* PlatformList::find(cl_platform_id platform) const {
  if (!is_ordered_) return nullptr;
  const auto found = entries_.find(platform);
  return found != entries_.end() ? &found->second : nullptr;
}

const Platform* PlatformList::default_platform() const {
  const uint64_t index = survey_.inputs.settings.default_platform.value_or(0);
  return at(static_cast<size_t>(std::min<uint64_t>(index, SIZE_MAX)));
}

}  // namespace cleat
