// The calls in which drivers set themselves up: listing devices, and making a context, a queue or a
// build.
#pragma once

#include <optional>

#include "loader/driver/signal_keeper.h"
#include "loader/guard.h"

namespace cleat {

// Lives for as long as such a call.
class WatchedCall {
 public:
  // `handle` leads to the driver.
  WatchedCall(const void* handle, size_t slot) noexcept;

 private:
  std::optional<SignalKeeper> keeper_;
  std::optional<guard::InsideDriver> inside_;
};

}  // namespace cleat
