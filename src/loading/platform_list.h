// The platforms and devices on offer, in the order in which they are listed.
#pragma once

#include <map>

#include "discovery/devices/choice.h"
#include "driver/driver.h"
#include "rehearsal/markers.h"

namespace cleat {

struct LoadedDriver {
  const Candidate* candidate = nullptr;
  Driver driver;
  int64_t microseconds = 0;
  // From the plan, or from the driver itself if a rule or the choice of devices goes by it. Empty
  // if there is neither.
  std::vector<PlatformInfo> described;
  bool is_deferred = false;            // and not loaded after all
  bool stands_in = false;              // its platforms, if it has any, are stand-ins
  std::atomic<bool> finished = false;  // and has platforms
  mutable std::atomic<bool> has_listed_devices = false;
};

struct ChosenDevice {
  cl_device_id id = nullptr;
  cl_device_type type = 0;
  size_t place = 0;
  bool is_among_all = true;  // a custom device need not be
};

using ChosenDevices = std::vector<ChosenDevice>;

class PlatformList {
 public:
  PlatformList(std::vector<LoadedDriver>& drivers, const Inputs& inputs)
      : drivers_(drivers), inputs_(inputs) {}

  // Chooses among the devices that have been described, those of deferred drivers included.
  PlatformOrder choose();
  // A driver that throws while its devices are counted gets a failure, and is left out.
  void put_in_order(Markers::Scope& marker);

  // Safe at any time. Until they are in order, these give the platforms loaded so far.
  const Platform* at(size_t index) const;
  const Platform* default_platform() const;

  struct Entry {
    const Platform* platform;
    const LoadedDriver* driver;
    std::optional<ChosenDevices> chosen{};  // nothing if the driver's own list stands
  };

  // Null until they are in order.
  const Entry* find(cl_platform_id platform) const;

 private:
  PlatformOrder count_and_sort(Markers::Scope& marker);

  std::vector<LoadedDriver>& drivers_;
  const Inputs& inputs_;
  std::vector<const Platform*> ordered_;
  std::map<cl_platform_id, Entry> entries_;
  std::atomic<bool> is_ordered_ = false;
};

}  // namespace cleat
