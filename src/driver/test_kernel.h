// Building and running a kernel, to see whether a device really works. For children only.
#pragma once

#include "driver/driver.h"

namespace cleat {

// Nothing if the device computed the right result. Objects are left for the child's end to free.
Finding run_test_kernel(cl_platform_id platform, cl_device_id device, Announce announce);

}  // namespace cleat
