// The marker: one small file a process, locked and mapped, which counts the driver calls that its
// threads are in. It is left behind at every exit, and the next start sweeps it up.
#pragma once

#include "guard/cache/cache.h"

namespace cleat {

struct MarkedDriver {
  void fields(auto& each) { each(label, library, stamp); }

  std::string label{};
  std::string library{};
  os::FileStamp stamp{};
};

// The marker of a process that has ended.
struct LeftMarker {
  struct Call {
    MarkedDriver driver;
    size_t slot = 0;
  };

  std::string program{};
  uint64_t began = 0;  // by file_clock()
  int64_t time = 0;    // at which it last entered a call, in seconds since 1970
  std::vector<Call> ended_in{};
  std::vector<Call> got_through{};
};

// For guard::InsideDriver, which numbers the drivers as here. Does nothing the second time.
void make_marker(const Cache& cache, const std::string& program,
                 const std::vector<MarkedDriver>& drivers);

// Removes them. The earliest comes first.
std::vector<LeftMarker> sweep_markers(const Cache& cache);

std::optional<LeftMarker> parse_marker(std::string_view bytes);

}  // namespace cleat
