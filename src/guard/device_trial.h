// The trial of one device that clChooseDeviceCLEAT has matched: one kernel, and no repair.
//
// It changes nothing in the survey, so after start-up several threads may run trials at once.
#pragma once

#include "guard/cache/history.h"
#include "guard/child/program.h"
#include "guard/policy/decide.h"
#include "guard/state.h"

namespace cleat::guard {

class DeviceTrial {
 public:
  DeviceTrial(const Survey& survey, const OfferedDevice& device, DeviceSearch& search);

  bool has_failed() const;  // in this search
  // From a trial of this search's, or a pass in the cache.
  std::optional<DeviceTest> known_result();
  // Unless this gives OutOfTime, the result is known afterwards.
  NextStep run(const Program& program, ChildRunner& runner);

 private:
  void keep(const Outcome& outcome, const DeviceTest& test);
  Cache& cache();
  DriverHistory history();

  const Survey& survey_;
  const OfferedDevice& device_;
  const DriverRecord& driver_;
  const PlanEntry& entry_;
  DeviceSearch& search_;
  const Doubt doubt_;
  const std::string key_;  // in the search's tests
  std::optional<Cache> cache_;
};

}  // namespace cleat::guard
