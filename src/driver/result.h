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
