// The ways in which an administrator switches a driver off without removing it.
#pragma once

#include "loader/discovery/discovery.h"
#include "loader/discovery/known_drivers.h"

namespace cleat {

// The entry for that driver that has been commented out, emptied, masked, renamed or moved aside.
// Empty if there is none.
std::string entry_that_switches_off(const KnownDriver& known, const Discovery& discovery);

}  // namespace cleat
