// Tables that are first seen at call time. They may be freed, and their addresses used again, so
// they are known by what they hold now and never by where they are.
#pragma once

#include "dispatch/table.h"

namespace cleat {

// The vetted copy of what is at `address`. Null if that is no table.
const Table* late_table(const void* address);

// The quick way: what the slot holds now, if that has been vetted already. Otherwise null.
void* live_function(const void* address, size_t index);

}  // namespace cleat
