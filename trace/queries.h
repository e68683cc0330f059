// What the driver can tell about a call. Only handles that the driver has just accepted are used.
#pragma once

#include "trace/ask.h"

namespace cleat::trace {

struct Circumstances {
  std::string place;   // the devices, or else the platform
  std::string kernel;  // its name
  Strings log;         // the compiler's, as lines
  Strings causes{};
};

// `made` is what the call returned, if that is a pointer.
Circumstances circumstances_of(const Call& call, cl_int error, void* made);
// Nothing unless the program's last build failed on some device.
std::optional<Circumstances> failed_build_of(cl_program program);

// A line with the version of each. No driver is asked for its devices, since that may start it.
Strings describe_platforms();
std::string describe_device(cl_device_id device);

// The devices of the context or the queue that the call made.
Strings devices_used_by(const Call& call, void* made);

}  // namespace cleat::trace
