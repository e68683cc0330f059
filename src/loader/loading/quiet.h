// CLEAT_QUIET, while drivers load.
#pragma once

#include <optional>

#include "base/log.h"
#include "loader/settings/settings.h"
#include "os/process.h"

namespace cleat {

class Quiet {
 public:
  explicit Quiet(const Settings& settings) {
    // A second one would take the first's silence for the streams to restore.
    if (settings.quiet && !is_logged(LogLevel::debug) && !is_taken.exchange(true)) {
      silence_.emplace();
    }
  }
  ~Quiet() {
    if (!silence_) return;
    silence_.reset();
    is_taken = false;
  }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;

 private:
  static constinit inline std::atomic<bool> is_taken = false;
  std::optional<os::Silence> silence_;
};

}  // namespace cleat
