// The terms of CLEAT_DEVICES that advice gives, as in `cleat hide TERM`.
#pragma once

#include "explain/report/report.h"

namespace cleat {

// The device's name, or its index if the name would match another device too.
std::string term_for(const DeviceRow& row, const std::vector<DeviceRow>& rows);

// A term for all of the driver's devices and no other. Empty if there is none, or if `cleat hide`
// would refuse it for leaving no device.
std::string term_for(const DriverReport& driver, const std::vector<DeviceRow>& rows);

}  // namespace cleat
