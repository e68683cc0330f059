// Building and running a small kernel. Only a child does that.
//
// A driver may list its devices and then fail in its compiler, or compute wrongly. So this makes a
// context and a queue, builds a kernel that no cache can have, runs it, and compares the buffer
// with the right result. A device that is busy, full or without a compiler is excused, and has not
// failed.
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
