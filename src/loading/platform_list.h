// The platforms on offer, in the order in which clGetPlatformIDs lists them.
#pragma once

#include <atomic>
#include <map>

#include "discovery/candidate.h"
#include "driver/driver.h"
#include "rehearsal/markers.h"

namespace cleat {

struct LoadedDriver {
  const Candidate* candidate = nullptr;
  Driver driver;
  int64_t microseconds = 0;
  // Empty if neither the rehearsal nor a rule had the platforms described.
  std::vector<PlatformInfo> described;
  std::atomic<bool> finished = false;  // and has platforms
  mutable std::atomic<bool> has_listed_devices = false;
};

class PlatformList {
 public:
  PlatformList(std::vector<LoadedDriver>& drivers, const Settings& settings)
      : drivers_(drivers), settings_(settings) {}

  // A driver that throws while its devices are counted gets a failure, and is left out.
  void put_in_order(Markers::Scope& marker);

  // Safe at any time. Until they are in order, these give the platforms loaded so far.
  const Platform* at(size_t index) const;
  const Platform* default_platform() const;
  // Null until they are in order.
  const LoadedDriver* driver_of(cl_platform_id platform) const;

 private:
  std::vector<LoadedDriver>& drivers_;
  const Settings& settings_;
  std::vector<const Platform*> ordered_;
  std::map<cl_platform_id, const LoadedDriver*> drivers_by_platform_;
  std::atomic<bool> is_ordered_ = false;
};

}  // namespace cleat
