// The limit that a program has set on its waiting.
#pragma once

#include "loader/guard.h"
#include "os/process.h"

namespace cleat {

// Nothing is kept of what is cut short so, and no driver is blamed.
inline void throw_if_out_of_time(const std::string& driver) {
  guard::TimeLimit* limit = guard::time_limit;
  if (limit == nullptr || os::monotonic_microseconds() < limit->deadline) return;
  limit->has_run_out = true;
  limit->driver = driver;
  throw guard::OutOfTime();
}

}  // namespace cleat
