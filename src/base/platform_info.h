// What a driver says about its platforms and devices, as plain values.
#pragma once

#include "base/finding.h"
#include "base/text.h"

namespace cleat {

// The answers to rarer questions. A driver that died of them in the rehearsal is not asked again.
struct DeviceIdentity {
  void fields(auto& each) { each(known, shares_host_memory, uuid, pci_address); }

  bool known = false;
  bool shares_host_memory = false;
  std::string uuid{};  // empty if the driver gives none, as is the address
  std::string pci_address{};
};

// What the rules and CLEAT_DEVICES make of a device.
struct DeviceChoice {
  Finding removal;
  std::optional<size_t> index;  // among what the rules leave
  size_t place = SIZE_MAX;      // a key for sorting, which each stage of the choice sets anew
  bool is_duplicate = false;
};

// What this program makes of a device that has a fault.
enum class Standing : uint8_t { sound, listed_last, withheld };

struct DeviceInfo {
  void fields(auto& each) {
    each(name, vendor, version, driver_version, type, checked, fault, is_excused, memory,
         extensions, identity);
  }

  std::string name;
  std::string vendor;
  std::string version;
  std::string driver_version;
  uint64_t type = 0;

  // By the test kernel
  bool checked = false;
  Finding fault;
  bool is_excused = false;  // it was busy or full, or is not meant to build from source

  uint64_t memory = 0;
  std::string extensions{};
  DeviceIdentity identity{};
  // These hold in one process only.
  void* handle = nullptr;
  Standing standing = Standing::sound;
  DeviceChoice choice{};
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

size_t device_count(const std::vector<PlatformInfo>& platforms);
size_t working_devices(const std::vector<PlatformInfo>& platforms);
size_t offered_devices(const PlatformInfo& platform);
size_t offered_devices(const std::vector<PlatformInfo>& platforms);
// By their counts, which are known before the devices have been described.
bool has_counted_device(const std::vector<PlatformInfo>& platforms);
bool has_gpu(const std::vector<PlatformInfo>& platforms);
bool is_identified(const std::vector<PlatformInfo>& platforms);
bool have_same_counts(const std::vector<PlatformInfo>& one, const std::vector<PlatformInfo>& other);
// Compares only the counts that both sides know.
bool have_same_devices(const std::vector<PlatformInfo>& one,
                       const std::vector<PlatformInfo>& other);

}  // namespace cleat
