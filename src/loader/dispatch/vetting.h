// Deciding which slots of a driver's table are safe to call. See docs/compatibility.md.
//
// A table does not say how long it is. An OpenCL 1.2 driver's may end before the slots of 2.0, and
// other loaders then jump into whatever follows it. So Cleat calls through a copy, which has only
// the slots that hold a driver's code. Each other slot gets a fallback, or returns an error.
#pragma once

#include "loader/dispatch/table.h"

namespace cleat {

// Every table has these slots.
inline constexpr size_t shortest_table = slot::clGetExtensionFunctionAddress + 1;
// Just past the block's last slot.
size_t end_of(Block block);

// A driver's table as found: slots that were not read are null.
struct RawTable {
  // During start-up. It is taken to have `presumed` slots if the kernel does not tell.
  void read(size_t presumed);
  // How many of its two places hold the cl_khr_icd 2.0 tag.
  int icd2_tags() const;

  const void* address = nullptr;
  Slots slots{};
  size_t readable = 0;
  bool is_late = false;  // so it must be vetted without a system call
};

// The version in a CL_PLATFORM_VERSION string; 1.0 if it has none.
Block declared_version(std::string_view text);

// Null unless `function` is code outside every ICD loader. Calling a loader's export for a
// driver would come straight back.
void* if_driver_code(void* function, const TableOwner& owner, bool is_late = false);

// Whether a file names the place where drivers are registered.
bool names_registrations(const std::string& file);
// No one sign will do. A board's driver has a loader's name, and any driver may mention that place.
bool is_icd_loader(const std::string& library);

// These two leave what they build unregistered. The second is for a table that is no platform's,
// and gives null if it holds no code at all.
Table* vet_table(const RawTable& raw, const TableOwner& owner);
Table* vet_unannounced_table(const RawTable& raw);

const Table* build_icd2_table(IcdGetFunctionAddress get_function, const TableOwner& owner);
// Serves the objects with a tagged table: through `only` if there is just one platform.
void register_icd2_objects(const RawTable& raw, const Table* only);

}  // namespace cleat
