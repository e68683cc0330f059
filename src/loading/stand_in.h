// The platform of a driver that cannot have a device, and so is not loaded. It answers
// clGetPlatformInfo from the plan and lists no device. Any other question loads the driver.
#pragma once

#include "driver/driver.h"
#include "rehearsal/plan.h"

namespace cleat {

// One for each platform of the plan, which must live for good, as the stand-ins do.
std::vector<Platform> make_stand_ins(const DriverPlan& planned, const LoadOptions& options,
                                     const Markers& markers);

}  // namespace cleat
