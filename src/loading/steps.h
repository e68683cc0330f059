// Work that is done once, in steps, by whichever threads come.
//
// A thread may arrive from inside dlopen, holding the dynamic linker's lock, which the others
// need too. So nobody waits for one thread to do it all: every thread walks through the steps, and
// prepares the next one itself, under no lock. Whichever then comes first finishes it.
#pragma once

#include "os/process_lock.h"

namespace cleat {

struct Steps {
  ProcessLock lock;
  std::atomic<size_t> done{0};
};

// One thread's way through the steps. Every thread must take the same ones.
class StepWalker {
 public:
  // The wait is bounded because a step may itself be waiting for the dynamic linker's lock. A
  // walker that has given up skips the rest.
  StepWalker(Steps& steps, int64_t patience_ms) : steps_(steps), patience_ms_(patience_ms) {}

  template <class Prepare, class Finish>
  void step(Prepare prepare, Finish finish) {
    const size_t number = next_++;
    if (gave_up_ || steps_.done > number) return;
    const auto prepared = prepare();
    gave_up_ = !steps_.lock.hold_for(
        [&] {
          if (steps_.done != number) return;
          finish(prepared);
          steps_.done = number + 1;
        },
        patience_ms_);
  }

  template <class Action>
  void step(Action action) {
    step([] { return 0; }, [&](int /*nothing*/) { action(); });
  }

  bool gave_up() const { return gave_up_; }

 private:
  Steps& steps_;
  const int64_t patience_ms_;
  size_t next_ = 0;
  bool gave_up_ = false;
};

}  // namespace cleat
