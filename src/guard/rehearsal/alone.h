// Finding how a driver does by itself, which tells its own trouble from a clash with another.
//
// If it does badly alone, its own libraries may be shadowed, and preloads are sought. If it dies
// alone and none help, it is taken out. If it does better alone than it did beside the others, the
// caller has a clash to settle.
#pragma once

#include "guard/rehearsal/rehearsal.h"

namespace cleat {

// Sets the driver's `alone`, and does nothing if that is known. True if the rehearsal has changed
// instead: the driver has gained preloads, or has been taken out.
bool examine_alone(Rehearsal& rehearsal, TriedDriver& driver, Grade beside_others,
                   bool counts_as_alone);

}  // namespace cleat
