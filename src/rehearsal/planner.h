// Rehearses until one child has loaded every driver that will be loaded, in the final order.
#pragma once

#include <vector>

#include "rehearsal/child/runner.h"
#include "rehearsal/plan.h"

namespace cleat {

// Fills in and reorders the driver_plans. If the stage turns out to be unavailable, what was
// established before that stands and the other drivers stay unrehearsed.
void rehearse(ChildRunner& runner, std::vector<DriverPlan>& driver_plans);

}  // namespace cleat
