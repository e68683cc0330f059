// Rehearses until one child has loaded every driver that will be loaded, in the final order.
#pragma once

#include "rehearsal/plan.h"

namespace cleat {

// Fills in and reorders the drivers. If the runner turns out to be unavailable, what was
// established before that stands and the other drivers stay unrehearsed.
void rehearse(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& drivers);

}  // namespace cleat
