#include "loading/platform_list.h"

#include <algorithm>

#include "driver/query.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

struct Listed {
  const Platform* platform;
  LoadedDriver* loaded;
  std::pair<size_t, bool> group;  // what the user chose. Devices only order within a group.
  std::optional<DeviceCounts> counts;
};

bool comes_before(const Listed& one, const Listed& other) {
  if (one.group != other.group) return one.group < other.group;
  if (one.counts != other.counts) return one.counts > other.counts;
  // Both point into arrays that are in discovery order.
  return std::pair(one.loaded->candidate, one.platform) <
         std::pair(other.loaded->candidate, other.platform);
}

}  // namespace

void PlatformList::put_in_order(Markers::Scope& marker) {
  std::vector<Listed> all;
  for (auto& loaded : drivers_) {
    const bool stays_first = loaded.candidate->listed_first && !settings_.sort_listed_drivers;
    for (size_t at = 0; at < loaded.driver.platforms.size(); ++at) {
      Listed& listed = all.emplace_back(Listed{
          &loaded.driver.platforms[at], &loaded, {loaded.candidate->rank, !stays_first}, {}});
      if (!settings_.sort_platforms || stays_first) {
        listed.counts = DeviceCounts();
      } else if (!loaded.described.empty() && loaded.described[at].counts != DeviceCounts()) {
        // Only good news is taken from the plan: the device may merely have been busy.
        listed.counts = loaded.described[at].counts;
      }
    }
  }
  for (auto& listed : all) {
    const auto is_rival = [&](const Listed& other) {
      return &other != &listed && other.group == listed.group;
    };
    // Counting initialises devices, so it is done only where it decides something.
    if (listed.counts || std::none_of(all.begin(), all.end(), is_rival)) continue;
    marker.mark(listed.loaded->candidate->library);
    if (!os::survives([&] { listed.counts = count_devices(*listed.platform); })) {
      listed.loaded->driver.failure = cause::threw{};
    }
  }
  for (const auto& listed : all) {
    const auto at = static_cast<size_t>(listed.platform - listed.loaded->driver.platforms.data());
    auto& described = listed.loaded->described;
    const bool has_device = listed.counts.value_or(DeviceCounts()) != DeviceCounts();
    if (has_device && !described.empty() && described[at].devices.empty()) described.clear();
  }
  std::sort(all.begin(), all.end(), comes_before);
  ordered_.clear();
  for (const auto& listed : all) {
    if (listed.loaded->driver.failure) continue;
    ordered_.push_back(listed.platform);
    drivers_by_platform_[listed.platform->id] = listed.loaded;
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

const LoadedDriver* PlatformList::driver_of(cl_platform_id platform) const {
  if (!is_ordered_) return nullptr;
  const auto found = drivers_by_platform_.find(platform);
  return found != drivers_by_platform_.end() ? found->second : nullptr;
}

const Platform* PlatformList::default_platform() const {
  return at(
      static_cast<size_t>(std::min<uint64_t>(settings_.default_platform.value_or(0), SIZE_MAX)));
}

}  // namespace cleat
