// The device check: a fresh plan, then a kernel on every device, all in children.
#pragma once

#include "rehearsal/plan.h"

namespace cleat {

// Each device in the result is marked as checked, with its fault if it has one. No device is if
// no child could be started.
Plan check_devices(const Inputs& inputs, const OnWait& on_wait);

}  // namespace cleat
