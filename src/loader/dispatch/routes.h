// The only calls that go upward: a missing slot leads back through exports/entry_points.cpp.
#pragma once

#include "loader/api/api.h"

namespace cleat {

// This library's own entry point for a slot, whatever a preloaded tool interposes.
void* entry_point(size_t slot);
// For each slot, a function that finds the driver and calls it, or fails if the driver lacks the
// call. These stand in for missing functions, and are what the innermost layer calls.
Slots routes_to_drivers();
// The same, with short cuts for objects that carry cl_khr_icd 2.0 dispatch data.
Slots routes_by_dispatch_data();

}  // namespace cleat
