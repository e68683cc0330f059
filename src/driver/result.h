// What came of loading a driver, as plain values.
#pragma once

#include "base/platform_info.h"

namespace cleat {

struct DriverResult {
  void fields(auto& each) { each(failure, notes, output, platforms); }

  Finding failure;
  Findings notes{};
  std::string output{};  // the end of what it printed in a child
  std::vector<PlatformInfo> platforms{};
};

// One that did not even open was never asked.
inline bool answered_without_device(const DriverResult& result) {
  const Cause failure = result.failure.cause;
  return (failure == Cause::none || failure == Cause::no_platform ||
          failure == Cause::driver_error) &&
         device_count(result.platforms) == 0;
}

// The same, for a driver of this process or of its check.
struct DriverOutcome {
  DriverResult result;
  std::string library;  // the file that was opened
  std::optional<int64_t> load_microseconds;
  bool is_loaded = false;    // and has platforms; in a check, it would be
  bool is_deferred = false;  // its devices count in the choice, though it was not loaded
  size_t platform_count = 0;
  bool devices_known = true;
};

}  // namespace cleat
