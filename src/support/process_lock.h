// A start-up lock that survives fork. It needs no constructor, and it polls: it is contended
// only while drivers start.
#pragma once

#include <atomic>
#include <cstdint>
#include <limits>

#include "os/process.h"

namespace cleat {

class ProcessLock {
 public:
  class Guard {
   public:
    explicit Guard(ProcessLock& lock, int64_t patience_ms = std::numeric_limits<int64_t>::max()) {
      const uint32_t self = os::process_id();
      // Any other number was left by a thread of the process that this one was forked from.
      for (int64_t waited = 0; lock.holder_.exchange(self, std::memory_order_acquire) == self;
           ++waited) {
        if (waited >= patience_ms) return;
        os::sleep_ms(1);
      }
      held_ = &lock;
    }
    ~Guard() {
      if (held_ != nullptr) held_->holder_.store(0, std::memory_order_release);
    }
    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

    explicit operator bool() const { return held_ != nullptr; }

   private:
    ProcessLock* held_ = nullptr;
  };

 private:
  std::atomic<uint32_t> holder_{0};
};

}  // namespace cleat
