// What came of loading a driver, as plain values.
#pragma once

#include <algorithm>

#include "base/platform_info.h"

namespace cleat {

struct DriverResult {
  void fields(auto& each) { each(failure, notes, output, platforms); }

  Finding failure;
  Findings notes{};
  std::string output{};  // the end of what it printed, if the guard has run it
  std::vector<PlatformInfo> platforms{};
};

// One that did not even open was never asked.
inline bool answered_without_device(const DriverResult& result) {
  const Cause failure = result.failure.cause;
  return (failure == Cause::none || failure == Cause::no_platform ||
          failure == Cause::driver_error) &&
         device_count(result.platforms) == 0;
}

inline bool is_safe_to_identify(const DriverResult& earlier) {
  return std::ranges::count(earlier.notes, Cause::dies_when_identified, &Finding::cause) == 0;
}

}  // namespace cleat
