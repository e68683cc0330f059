#include "loader/exports/routing.h"

#include "loader/dispatch/fallbacks.h"
#include "loader/dispatch/late_tables.h"
#include "loader/start_up.h"

namespace cleat {

constinit TableInUse table_in_use{};

constinit std::array<std::atomic<const Table*>, 256> direct_tables{};

namespace {

template <class Function>
constexpr uint8_t leading_kind = handle_kinds;
template <class Return, class First, class... Rest>
constexpr uint8_t leading_kind<Return(CL_API_CALL*)(First, Rest...)> = handle_kind<First>;

constexpr auto kind_of_slot = []<size_t... Slot>(std::index_sequence<Slot...> /*slots*/) {
  return std::array{leading_kind<Function<Slot>>...};
}
(EverySlot());

constinit std::array<std::atomic<bool>, handle_kinds> kind_claimed{};

void put_in_use(const Table& table, size_t kind) {
  if (finished_start_up.load() == nullptr) return guard::note_early_call();
  if (outermost_layer.load() != nullptr) return;
  auto& direct = direct_tables[hash_of(table.key)];
  if (direct.load(std::memory_order_relaxed) == nullptr) direct = &table;
  if (kind_claimed[kind].load(std::memory_order_relaxed) || kind_claimed[kind].exchange(true)) {
    return;
  }
  for (size_t index = 0; index < slot::count; ++index) {
    if (kind_of_slot[index] == kind) table_in_use.slots[index] = table.slots[index];
  }
  table_in_use.keys[kind].store(table.key, std::memory_order_release);
}

}  // namespace

Destination destination_of(const void* handle, size_t slot) {
  const size_t kind = kind_of_slot[slot];
  if (handle == nullptr) return {nullptr, error_without_driver(invalid_handle_error[kind])};
  const Table* table = sole_table.load(std::memory_order_acquire);
  if (table == nullptr) table = find_table(key_of(handle));
  if (table == nullptr) {
    if (void* function = live_function(key_of(handle), slot)) return {function, CL_SUCCESS};
    // It may be the table of another loader's driver, which must be known to vet it.
    start_up_unless_begun();
  } else {
    put_in_use(*table, kind);
  }
  if (table == nullptr || table->forwards) table = table_for(handle, slot);
  if (table == nullptr) return {nullptr, error_without_driver(invalid_handle_error[kind])};
  if (table->source[slot] != SlotSource::missing) return {table->slots[slot], CL_SUCCESS};
  if (void* function = khr_form(*table, slot)) return {function, CL_SUCCESS};
  return {nullptr, report_missing(*table, slot)};
}

cl_int error_without_driver(cl_int if_invalid) {
  return start_up_ran_out_of_memory() ? CL_OUT_OF_HOST_MEMORY : if_invalid;
}

void start_up_for(const void* handle) {
  if (handle == nullptr) {
    start_up();
  } else {
    start_up_unless_begun();
  }
}

cl_platform_id default_platform_id() {
  const StartUp* start = start_up();
  const Platform* platform =
      start != nullptr ? start->loading.platforms.default_platform() : nullptr;
  return platform != nullptr ? platform->id : nullptr;
}

}  // namespace cleat
