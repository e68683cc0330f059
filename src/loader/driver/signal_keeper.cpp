#include "loader/driver/signal_keeper.h"

#include "os/process.h"
#include "os/process_lock.h"
#include "os/signal_handlers.h"

namespace cleat {
namespace {

// Keepers that overlap share one saved set: a later one would save a driver's handlers.
struct SignalKeepers {
  // Held for a few system calls only.
  bool take_lock() { return lock.try_lock_for(std::chrono::seconds(5)); }

  os::ProcessLock lock;
  uint32_t count = 0;
  uint32_t process = 0;  // a fork inherits the count, and not the threads
};
constinit SignalKeepers signal_keepers;

}  // namespace

SignalKeeper::SignalKeeper(bool is_wanted) noexcept {
  if (!is_wanted) return;
  const os::CallerShield shield;
  is_counted_ = signal_keepers.take_lock();
  if (!is_counted_) return;
  if (signal_keepers.process != os::process_id()) signal_keepers.count = 0;
  signal_keepers.process = os::process_id();
  if (signal_keepers.count++ == 0) os::save_signal_handlers();
  signal_keepers.lock.unlock();
}

SignalKeeper::~SignalKeeper() {
  if (!is_counted_) return;
  const os::CallerShield shield;
  if (!signal_keepers.take_lock()) return;
  os::restore_signal_handlers();
  if (signal_keepers.count != 0) --signal_keepers.count;
  signal_keepers.lock.unlock();
}

}  // namespace cleat
