// Work that is done once, in steps, by whichever threads come.
//
// A thread may arrive from inside dlopen, holding the dynamic linker's lock, which the others
// need too. So nobody waits for one thread to do it all: every thread walks through the steps, and
// prepares the next one itself, under no lock. Whichever then comes first finishes it.
#pragma once

#include <algorithm>
#include <mutex>

#include "base/out_of_time.h"
#include "os/deadline.h"
#include "os/process_lock.h"

namespace cleat {

struct SharedSteps {
  os::ProcessLock lock;
  std::atomic<size_t> done{0};
};

// One thread's way through the steps. Every thread must take the same ones. A step that throws, or
// runs out of time, is not done, and the next walker tries it again.
class StepWalker {
 public:
  // The deadline ends any wait for another thread's step.
  explicit StepWalker(SharedSteps& steps, os::Deadline deadline = os::Deadline::none())
      : steps_(steps), deadline_(deadline) {}

  // For steps that run other people's code, which may itself be waiting for the dynamic linker's
  // lock. A walker that has given up skips the rest.
  void limit_waits_to(int64_t milliseconds) { patience_ms_ = milliseconds; }
  bool gave_up() const { return gave_up_; }

  // Set if a step has run out of time. The walker has given up then.
  const Interruption& interruption() const { return interruption_; }

  // `finish` returns an Interruption.
  template <class Prepare, class Finish>
  void timed_step(Prepare prepare, Finish finish) {
    const size_t number = next_++;
    if (gave_up_ || steps_.done > number) return;
    auto prepared = prepare();
    const int64_t left_ms = std::max(deadline_.milliseconds_left(), shortest_wait_ms);
    const std::unique_lock lock(steps_.lock,
                                std::chrono::milliseconds(std::min(patience_ms_, left_ms)));
    gave_up_ = !lock;
    if (gave_up_ && left_ms <= patience_ms_) interruption_ = OutOfTime{};
    if (gave_up_ || steps_.done != number) return;
    interruption_ = finish(std::move(prepared));
    gave_up_ = interruption_.has_value();
    if (!gave_up_) steps_.done = number + 1;
  }

  template <class Action>
  void timed_step(Action action) {
    timed_step([] { return 0; }, [&](int /*nothing*/) { return action(); });
  }

  template <class Prepare, class Finish>
  void step(Prepare prepare, Finish finish) {
    timed_step(prepare, [&](auto&& prepared) {
      finish(std::forward<decltype(prepared)>(prepared));
      return Interruption();
    });
  }

  template <class Action>
  void step(Action action) {
    step([] { return 0; }, [&](int /*nothing*/) { action(); });
  }

 private:
  // Most steps need no child, and even a caller with no time left can wait for those.
  static constexpr int64_t shortest_wait_ms = 100;

  SharedSteps& steps_;
  const os::Deadline deadline_;
  int64_t patience_ms_ = INT64_MAX;
  size_t next_ = 0;
  bool gave_up_ = false;
  Interruption interruption_;
};

}  // namespace cleat
