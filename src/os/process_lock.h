// Cleat's only kind of lock. It survives fork, and needs no constructor.
#pragma once

#include <atomic>
#include <chrono>

namespace cleat::os {

class ProcessLock {
 public:
  // Time in which the process was stopped counts for little.
  bool try_lock_for(std::chrono::milliseconds patience);
  void unlock();

 private:
  std::atomic<uint32_t> holder_{0};  // a thread_token()
};

// Whoever takes the dynamic linker's lock calls this first. A thread may arrive in Cleat from a
// constructor, holding that lock, so a thread that wanted it under a lock of Cleat's would
// deadlock. A debug or sanitized build aborts; any other does nothing.
void assert_no_lock_is_held();
// For a child, where no other thread wants those locks.
void allow_linker_under_lock();

}  // namespace cleat::os
