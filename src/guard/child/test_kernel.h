// Building and running a small kernel. Only a child does that.
#pragma once

#include "loader/driver/driver.h"

namespace cleat {

struct KernelResult {
  void fields(auto& each) { each(fault, is_excused); }

  Finding fault{};  // nothing if the device computed the right result
  bool is_excused = false;
};

// Frees no object.
KernelResult run_test_kernel(cl_platform_id platform, cl_device_id device, bool newer_queue_call,
                             Announce announce);

}  // namespace cleat
