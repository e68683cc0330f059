// The platform of a driver that cannot have a device, and so is not loaded. It answers
// clGetPlatformInfo from the forecast, and says to every other question that it has no device.
#pragma once

#include "loader/loading/record.h"

namespace cleat {

// One for each platform of the forecast. The record must live for good, as the stand-ins do.
std::vector<Platform> make_stand_ins(const DriverRecord& driver);

}  // namespace cleat
