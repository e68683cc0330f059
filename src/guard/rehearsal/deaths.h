// What a rehearsal does when a driver has died in a child.
//
// The driver is tried alone. If it dies there too, it is taken out. If not, it gets a second chance
// beside the others, since something else may have killed that child. After a second death, the
// others are tried without it. If they live, this is a clash, which order.h settles.
#pragma once

#include "guard/rehearsal/rehearsal.h"

namespace cleat {

// `report` is of a child that loaded `drivers`, and in which one died.
void look_into_death(Rehearsal& rehearsal, const ChildReport& report, const LoadOrder& drivers);

// Looks for further deaths among the drivers that came after a dead one. Starting the whole order
// again after each would load the healthy ones once for every dead one.
void look_for_further_deaths(Rehearsal& rehearsal, LoadOrder later_drivers);

}  // namespace cleat
