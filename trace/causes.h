// Why a call failed, where the driver's limits or the trace's own records show it.
#pragma once

#include "trace/call.h"

namespace cleat::trace {

using Devices = std::vector<cl_device_id>;

// `devices` are those that the call was for.
Strings causes_of(const Call& call, cl_int error, const Devices& devices);

// The program has been given the address of this function, whose calls bypass every layer.
void note_extension_function(const char* name);

}  // namespace cleat::trace
