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

 private:
  explicit Deadline(int64_t microseconds) : microseconds_(microseconds) {}

  int64_t microseconds_;
};

}  // namespace cleat::os
