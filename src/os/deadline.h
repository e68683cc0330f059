// A time by which some waiting must end.
#pragma once

#include "os/process.h"

namespace cleat::os {

class Deadline {
 public:
  static Deadline none() { return Deadline(INT64_MAX); }
  static Deadline in_milliseconds(int64_t milliseconds) {
    return Deadline(monotonic_microseconds() + milliseconds * 1000);
  }

  bool has_passed() const {
    return microseconds_ != INT64_MAX && monotonic_microseconds() >= microseconds_;
  }
  // Negative once it has passed, and ages if there is none.
  int64_t milliseconds_left() const {
    return (microseconds_ == INT64_MAX ? microseconds_ : microseconds_ - monotonic_microseconds()) /
           1000;
  }

 private:
  explicit Deadline(int64_t microseconds) : microseconds_(microseconds) {}

  int64_t microseconds_;
};

}  // namespace cleat::os
