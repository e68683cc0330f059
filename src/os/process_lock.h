// A start-up lock that survives fork, and needs no constructor.
#pragma once

#include <algorithm>
#include <limits>

#include "base/unwinding.h"
#include "os/process.h"

namespace cleat {

class ProcessLock {
 public:
  // False if the lock could not be had in time.
  bool hold_for(Callback work, int64_t patience_ms = std::numeric_limits<int64_t>::max()) {
    const uint32_t self = os::process_id();
    // Counted in slices, so that time in which the process was stopped counts for little.
    constexpr int slice_ms = 1000;
    // Any other number was left by a thread of the process that this one was forked from.
    while (holder_.exchange(self, std::memory_order_acquire) == self) {
      if (patience_ms <= 0) return false;
      const int64_t began = os::monotonic_microseconds();
      os::wait_while(holder_, self, slice_ms);
      patience_ms -=
          std::min<int64_t>((os::monotonic_microseconds() - began + 500) / 1000, slice_ms);
    }
    run_then(work, [&] {
      holder_.store(0, std::memory_order_release);
      os::wake_waiters(holder_);
    });
    return true;
  }

 private:
  std::atomic<uint32_t> holder_{0};
};

}  // namespace cleat
