// Deciding which slots of a driver's table are safe to call. See docs/compatibility.md.
#pragma once

#include "dispatch/table.h"

namespace cleat {

// A driver's table as found: unreadable slots are null.
struct RawTable {
  explicit RawTable(const void* table);
  // How many of its two places hold the cl_khr_icd 2.0 tag.
  int icd2_tags() const;

  const void* address;
  Slots slots{};
  size_t readable;
};

// The version in a CL_PLATFORM_VERSION string; 1.0 if it has none.
Block declared_version(std::string_view text);

// Null unless `function` is code outside every ICD loader. Calling a loader's export for a
// driver would come straight back.
void* if_driver_code(void* function, const TableOwner& owner);

// Whether a library looks for drivers where they are registered, as only a loader does.
bool reads_registrations(const std::string& library);

// These two leave what they build unregistered. The second is for a table that is no platform's,
// and gives null if it holds no code at all.
Table* vet_table(const RawTable& raw, const TableOwner& owner);
Table* vet_unannounced_table(const RawTable& raw);

const Table* build_icd2_table(IcdGetFunctionAddress get_function, const TableOwner& owner);
// Serves the objects with a tagged table: through `only` if there is just one platform.
void register_icd2_objects(const RawTable& raw, const Table* only);

}  // namespace cleat
