#include "base/platform_info.h"

#include <algorithm>

namespace cleat {
namespace {

size_t count_devices_that(bool (*test)(const DeviceInfo&), const PlatformInfo& platform) {
  return static_cast<size_t>(std::count_if(platform.devices.begin(), platform.devices.end(), test));
}

size_t count_devices_that(bool (*test)(const DeviceInfo&),
                          const std::vector<PlatformInfo>& platforms) {
  size_t count = 0;
  for (const auto& platform : platforms) count += count_devices_that(test, platform);
  return count;
}

bool is_offered(const DeviceInfo& device) { return !device.choice.removal; }

bool is_same_device(const DeviceInfo& one, const DeviceInfo& other) {
  return one.name == other.name && one.type == other.type &&
         (!one.identity.known || !other.identity.known ||
          (one.identity.uuid == other.identity.uuid &&
           one.identity.pci_address == other.identity.pci_address));
}

}  // namespace

size_t device_count(const std::vector<PlatformInfo>& platforms) {
  return count_devices_that([](const DeviceInfo&) { return true; }, platforms);
}

size_t working_devices(const std::vector<PlatformInfo>& platforms) {
  return count_devices_that([](const DeviceInfo& one) { return one.checked && !one.fault; },
                            platforms);
}

size_t offered_devices(const PlatformInfo& platform) {
  return count_devices_that(is_offered, platform);
}

size_t offered_devices(const std::vector<PlatformInfo>& platforms) {
  return count_devices_that(is_offered, platforms);
}

bool has_counted_device(const std::vector<PlatformInfo>& platforms) {
  return std::ranges::any_of(platforms,
                             [](const PlatformInfo& one) { return one.counts != DeviceCounts(); });
}

bool has_gpu(const std::vector<PlatformInfo>& platforms) {
  return std::any_of(platforms.begin(), platforms.end(),
                     [](const PlatformInfo& platform) { return platform.counts.gpus > 0; });
}

bool is_identified(const std::vector<PlatformInfo>& platforms) {
  return count_devices_that([](const DeviceInfo& one) { return !one.identity.known; }, platforms) ==
         0;
}

bool have_same_counts(const std::vector<PlatformInfo>& one,
                      const std::vector<PlatformInfo>& other) {
  return std::ranges::equal(one, other, {}, &PlatformInfo::counts, &PlatformInfo::counts);
}

bool have_same_devices(const std::vector<PlatformInfo>& one,
                       const std::vector<PlatformInfo>& other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(),
                    [](const PlatformInfo& first, const PlatformInfo& second) {
                      return std::equal(first.devices.begin(), first.devices.end(),
                                        second.devices.begin(), second.devices.end(),
                                        is_same_device);
                    });
}

}  // namespace cleat
