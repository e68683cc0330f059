// The third stage: what to load, in which order, and what to keep out of the application.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/finding.h"
#include "base/platform_info.h"
#include "driver/load_request.h"

namespace cleat {

struct Inputs;

struct DriverPlan {
  void fields(auto& each) {
    each(candidate, request, rehearsed, withheld, rival, failure, repairs, notes, output,
         platforms);
  }

  size_t candidate = 0;  // its place in Discovery::drivers
  LoadRequest request;
  bool rehearsed = false;
  Finding withheld;
  size_t rival = 0;  // the candidate that was kept instead, after a clash
  Finding failure;   // in the child. The application still tries the driver.
  Findings repairs;
  Findings notes;
  std::string output;  // the end of what the driver printed
  std::vector<PlatformInfo> platforms;
};

struct Plan {
  enum class Origin : uint8_t { unrehearsed, rehearsed, cached };

  std::vector<DriverPlan> drivers;  // in load order
  Origin origin = Origin::unrehearsed;
  std::string cache_file;
  Findings findings;
};

// Told the name of a driver that is taking long.
using OnWait = std::function<void(const std::string& driver)>;

// Uses the cache as CLEAT_PROBE says. Calls nothing that needs the dynamic linker's lock.
Plan plan_loading(const Inputs& inputs);
// Rehearses whatever the cache holds, and renews it.
Plan plan_afresh(const Inputs& inputs, const OnWait& on_wait);

}  // namespace cleat
