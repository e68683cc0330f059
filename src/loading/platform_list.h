// The order in which clGetPlatformIDs lists the platforms.
#pragma once

#include <vector>

#include "loading/load.h"

namespace cleat {

// A driver that throws while its devices are counted gets a failure, and is left out.
std::vector<const Platform*> order_platforms(const Inputs& inputs, const Plan& plan,
                                             std::vector<LoadedDriver>& drivers);

}  // namespace cleat
