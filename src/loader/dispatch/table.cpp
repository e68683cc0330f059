#include "loader/dispatch/table.h"

#include <new>

#include "base/log.h"
#include "loader/dispatch/late_tables.h"

namespace cleat {

constinit std::array<std::atomic<const Table*>, 256> table_buckets{};
constinit std::atomic<const Table*> sole_table{nullptr};

namespace {

const Table* find_or_vet(const void* key, size_t slot) {
  if (const Table* table = find_table(key)) return table;
  try {
    return late_table(key, slot);
  } catch (const std::bad_alloc&) {
    return nullptr;
  }
}

}  // namespace

const Table* register_table(Table* table, const void* key) {
  table->key = key;
  auto& bucket = bucket_for(key);
  table->next = bucket.load(std::memory_order_relaxed);
  while (!bucket.compare_exchange_weak(table->next, table, std::memory_order_acq_rel)) {
  }
  return table;
}

const Table* table_for(const void* handle, size_t slot) {
  if (handle == nullptr) return nullptr;
  if (const Table* sole = sole_table.load(std::memory_order_acquire)) return sole;
  const Table* table = find_or_vet(key_of(handle), slot);
  if (table == nullptr || !table->forwards) return table;
  return find_or_vet(static_cast<const Object*>(handle)->dispatch_data, slot);
}

cl_int report_missing(const Table& table, size_t slot) {
  try {
    if (!table.reported[slot].exchange(true)) {
      log(LogLevel::warn, table.owner->name, cause::call_missing{name_of[slot]});
    }
  } catch (const std::bad_alloc&) {
    table.reported[slot] = false;
  }
  return CL_INVALID_OPERATION;
}

}  // namespace cleat
