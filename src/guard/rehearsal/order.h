// Changing the load order, or dropping a driver, where two get in each other's way.
//
// The culprit is found by halving the list of the other drivers. Then the remedies of
// policy/ordering.h are tried in turn. A new order is taken only if a child shows that the victim
// does as well in it as alone, and that no other driver does worse. If c dies in the order a, b, c,
// and lives beside a, then b is the culprit, and the next child tries c, a, b.
#pragma once

#include "guard/rehearsal/rehearsal.h"

namespace cleat {

// `victim` does better alone than among `present`, where it got that grade. False if nothing has
// changed.
bool settle_clash(Rehearsal& rehearsal, TriedDriver& victim, const LoadOrder& present, Grade grade,
                  bool failed_in_listing);

// `report` is of the present order. False if nothing has changed.
bool move_global_driver_last(Rehearsal& rehearsal, const ChildReport& report);

}  // namespace cleat
