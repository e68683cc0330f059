// The order in which clGetPlatformIDs lists the platforms.
#pragma once

#include <vector>

#include "loading/loading.h"

namespace cleat {

std::vector<const Platform*> order_platforms(const Survey& survey, const Plan& plan,
                                             const std::vector<LoadedDriver>& drivers);

}  // namespace cleat
