// Vetted copies of drivers' dispatch tables, and the lock-free registry of the platforms' own.
#pragma once

#include <array>
#include <atomic>

#include "loader/api/api.h"
#include "os/compiler.h"
#include "os/modules.h"

namespace cleat {

// The driver that a table belongs to. Never freed.
struct TableOwner {
  std::string name;
  os::Library library;
  std::vector<os::Range> modules;  // where its code is
  os::Range known_code;            // saves asking the system about most of its functions
  cl_platform_id platform = nullptr;
  Function<slot::clGetExtensionFunctionAddress> get_function = nullptr;
  Function<slot::clGetPlatformInfo> get_platform_info = nullptr;
  Block declared = Block::v1_0;
  bool version_known = false;
  bool strict = false;
  mutable bool made_sub_devices = false;  // by its own clCreateSubDevices, below OpenCL 1.2
};

enum class SlotSource : uint8_t { missing, native, fallback };

// Never moved or freed. Every slot can be called: see routes_to_drivers().
struct Table {
  Slots slots{};              // first, because cl_khr_icd 2.0 dispatch data is read as slots
  const void* key = nullptr;  // the driver's table, as its objects point to it
  const Table* next = nullptr;
  const TableOwner* owner = nullptr;
  bool forwards = false;  // to the dispatch data of each cl_khr_icd 2.0 object
  std::array<SlotSource, slot::count> source{};
  mutable std::array<std::atomic<bool>, slot::count> reported{};
  // For fallbacks.cpp: the driver's own sub-device calls, and its KHR forms once asked for.
  std::array<void*, 3> sub_device_calls{};
  mutable std::array<std::atomic<void*>, 3> khr_forms{};
};

// How every OpenCL object starts. The second word exists from cl_khr_icd 2.0 on.
struct Object {
  const void* table;
  const Slots* dispatch_data;
};

inline const void* key_of(const void* handle) { return static_cast<const Object*>(handle)->table; }

CLEAT_HIDDEN extern std::array<std::atomic<const Table*>, 256> table_buckets;

// Below 256. The keys of different libraries differ in their page numbers.
CLEAT_ALWAYS_INLINE uint32_t hash_of(const void* key) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(key)) * 0x9E3779B1U >> 24;
}

inline std::atomic<const Table*>& bucket_for(const void* key) {
  return table_buckets[hash_of(key)];
}

inline const Table* find_table(const void* key) {
  const Table* table = bucket_for(key).load(std::memory_order_acquire);
  while (table != nullptr && table->key != key) table = table->next;
  return table;
}

const Table* register_table(Table* table, const void* key);

// Set if one library that is no ICD gets every call. Its handles are then never read.
CLEAT_HIDDEN extern std::atomic<const Table*> sole_table;

// The table that serves a handle in a call of that slot. Null if the handle is null or plainly no
// OpenCL object.
const Table* table_for(const void* handle, size_t slot);

// Logs, once for each table, that its driver lacks a function. Returns CL_INVALID_OPERATION.
cl_int report_missing(const Table& table, size_t slot);

}  // namespace cleat
