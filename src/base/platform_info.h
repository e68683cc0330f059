// What a driver says about its platforms and devices, as plain values.
#pragma once

#include "base/finding.h"
#include "base/text.h"

namespace cleat {

struct DeviceInfo {
  void fields(auto& each) { each(name, vendor, version, driver_version, type); }

  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  uint64_t type = 0;

  // Set by a check alone, and never cached.
  bool checked = false;
  Finding fault;
};

struct DeviceCounts {
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison
  auto operator<=>(const DeviceCounts&) const = default;
  void fields(auto& each) { each(gpus, cpus, all, customs); }

  uint32_t gpus = 0;
  uint32_t cpus = 0;
  uint32_t all = 0;
  uint32_t customs = 0;  // which CL_DEVICE_TYPE_ALL need not include
};

// Function names, separated by spaces.
struct CallSupport {
  void fields(auto& each) { each(missing, fallbacks); }

  std::string missing;
  std::string fallbacks;
};

struct PlatformInfo {
  void fields(auto& each) { each(name, vendor, version, counts, devices, calls); }

  std::string name;
  std::string vendor;
  std::string version;
  DeviceCounts counts;
  std::vector<DeviceInfo> devices;
  CallSupport calls;  // filled in only for a report
};

inline size_t device_count(const std::vector<PlatformInfo>& platforms) {
  size_t count = 0;
  for (const auto& platform : platforms) count += platform.devices.size();
  return count;
}

inline size_t working_devices(const std::vector<PlatformInfo>& platforms) {
  size_t count = 0;
  for (const auto& platform : platforms) {
    for (const auto& device : platform.devices) count += device.checked && !device.fault ? 1 : 0;
  }
  return count;
}

}  // namespace cleat
