// The third stage: what to load, in which order, and what to keep out of the application.
#pragma once

#include "discovery/inputs.h"
#include "driver/result.h"
#include "rehearsal/child/runner.h"

namespace cleat {

struct DriverPlan {
  void fields(auto& each) { each(candidate, request, rehearsed, withheld, rival, repairs, result); }

  size_t candidate = 0;  // its place in Discovery::drivers
  LoadRequest request;
  bool rehearsed = false;
  Finding withheld;
  size_t rival = 0;  // the candidate that was kept instead, after a clash
  Findings repairs;
  DriverResult
      result;  // in the child. After a mere failure the application still tries the driver.
};

struct Plan {
  enum class Origin : uint8_t { unrehearsed, rehearsed, cached };

  std::vector<DriverPlan> drivers;  // in load order
  Origin origin = Origin::unrehearsed;
  std::string cache_file;
  Findings findings;
};

// Uses the cache as CLEAT_PROBE says. Calls nothing that needs the dynamic linker's lock.
Plan plan_loading(const Inputs& inputs);
// Rehearses whatever the cache holds, and renews it.
Plan plan_afresh(const Inputs& inputs, const OnWait& on_wait);

// A fresh plan, then a kernel on every device, all in children. Each device in the result is marked
// as checked, with its fault if it has one. No device is if no child could be started.
Plan check_devices(const Inputs& inputs, const OnWait& on_wait);

// Fills in and reorders the drivers. If the runner turns out to be unavailable, what was
// established before that stands and the other drivers stay unrehearsed.
void rehearse(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& drivers);

}  // namespace cleat
