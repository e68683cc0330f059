#include "os/process_lock.h"

#include <algorithm>
#include <cstdlib>

#include "os/process.h"

namespace cleat::os {
namespace {

#ifdef CLEAT_ASSERT_LOCK_RULES
constexpr bool asserts_lock_rules = true;
#else
constexpr bool asserts_lock_rules = false;
#endif

constinit thread_local int locks_held = 0;
constinit bool has_one_caller = false;

}  // namespace

bool ProcessLock::try_lock_for(std::chrono::milliseconds patience) {
  const uint32_t self = thread_token();
  int64_t left_ms = patience.count();
  int slice_ms = 50;  // after one slice, a forked child takes over its parent's lock
  for (uint32_t holder = 0; !holder_.compare_exchange_strong(holder, self);) {
    if (left_ms <= 0) return false;
    const int64_t began = monotonic_microseconds();
    wait_while(holder_, holder, static_cast<int>(std::min<int64_t>(slice_ms, left_ms)));
    left_ms -= std::min<int64_t>((monotonic_microseconds() - began + 500) / 1000, slice_ms);
    slice_ms = 1000;
    if (holder_ != holder || is_thread_of_this_process(holder)) holder = 0;
  }
  if (asserts_lock_rules) ++locks_held;
  return true;
}

void ProcessLock::unlock() {
  if (asserts_lock_rules) --locks_held;
  holder_.store(0, std::memory_order_release);
  wake_waiters(holder_);
}

void allow_linker_under_lock() { has_one_caller = true; }

void assert_no_lock_is_held() {
  if (!asserts_lock_rules || locks_held == 0 || has_one_caller) return;
  write_to_stderr("cleat: the dynamic linker was called under a lock\n");
  std::abort();
}

}  // namespace cleat::os
