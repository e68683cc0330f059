#include "loader/exports/watched_call.h"

#include "base/log.h"
#include "loader/start_up.h"

namespace cleat {

WatchedCall::WatchedCall(const void* handle, size_t slot) noexcept {
  const StartUp* start = finished_start_up;
  if (start == nullptr) return;
  keeper_.emplace(start->survey.inputs.settings.keep_signals);
  const Table* table = table_for(handle, slot);
  if (table == nullptr || table->owner == nullptr) return;
  const DriverRecords& drivers = start->survey.drivers;
  for (size_t at = 0; at < drivers.size() && !inside_; ++at) {
    const Driver& loaded = drivers[at].live.driver;
    if (loaded.is_open() && loaded.opened.owner.library.handle == table->owner->library.handle) {
      log_warning_held_for(at, name_of[slot]);
      inside_.emplace(at, slot);
    }
  }
}

}  // namespace cleat
