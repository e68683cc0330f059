// The marker, by which the next start learns that a program has ended inside a driver.
//
// A crash leaves no time to write anything, and after start-up Cleat makes no system call. So
// start-up makes one small file, locks it and maps it. Entering and leaving a driver's call are
// then stores to a counter in that memory. The file stays behind at every exit, and the system
// frees its lock. The next start sweeps up the files that are not locked. If the counter of PoCL's
// clBuildProgram is above zero in one of them, that program ended there.
#pragma once

#include "guard/cache/cache.h"
#include "guard/policy/endings.h"

namespace cleat {

// For guard::InsideDriver, which numbers the drivers as here. Does nothing the second time. False
// if this process has no marker.
bool make_marker(const Cache& cache, const std::string& program,
                 const std::vector<MarkedDriver>& drivers);

// If the program ends while one lives, the next start hears of it.
class InsideRehearsal {
 public:
  InsideRehearsal() noexcept;
  ~InsideRehearsal();
  InsideRehearsal(const InsideRehearsal&) = delete;
  InsideRehearsal& operator=(const InsideRehearsal&) = delete;
};

// Removes them. The earliest comes first.
std::vector<LeftMarker> sweep_markers(const Cache& cache);

std::optional<LeftMarker> parse_marker(std::string_view bytes);

}  // namespace cleat
