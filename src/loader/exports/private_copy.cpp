// What only a private copy has.
#include "loader/exports/private_copy.h"

#include "loader/dispatch/routes.h"

void* cleat_entry_point(size_t slot) { return cleat::entry_point(slot); }
