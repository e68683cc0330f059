// Tables that are first seen at call time. They may be freed, and their addresses used again, so
// they are known by what they hold now and never by where they are. The kernel cannot be asked how
// long one is, since the program may have locked itself down.
#pragma once

#include "loader/dispatch/table.h"

namespace cleat {

// The vetted copy of what is at `address`, as far as a call of that slot needs it. Null if that is
// no table.
const Table* late_table(const void* address, size_t index);

// The quick way: what the slot holds now, if that has been vetted already. Otherwise null.
void* live_function(const void* address, size_t index);

}  // namespace cleat
