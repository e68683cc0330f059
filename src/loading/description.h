// What a driver says about its platforms and devices, as plain values.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "report/finding.h"
#include "support/text.h"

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
  void fields(auto& each) { each(gpus, cpus, all); }

  uint32_t gpus = 0;
  uint32_t cpus = 0;
  uint32_t all = 0;
};

struct PlatformInfo {
  void fields(auto& each) { each(name, vendor, version, counts, devices, missing, fallbacks); }

  std::string name;
  std::string vendor;
  std::string version;
  DeviceCounts counts;
  std::vector<DeviceInfo> devices;
  std::string missing;  // function names, separated by spaces
  std::string fallbacks;
};

inline size_t device_count(const std::vector<PlatformInfo>& platforms) {
  size_t count = 0;
  for (const auto& platform : platforms) count += platform.devices.size();
  return count;
}

}  // namespace cleat
