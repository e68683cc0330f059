// How clChooseDeviceCLEAT shares out its time limit, and what follows from the trial of one device.
//
// Its failures count as a check's do: each is a doubt for all of the user's programs.
#pragma once

#include "guard/policy/doubt.h"
#include "guard/policy/outcome.h"
#include "loader/guard.h"

namespace cleat {

// How long one step of a driver's may take while another device may be waiting to be tested.
// Nothing if the usual time-out is short enough, or the caller's limit is too short to be shared.
std::optional<int64_t> share_of(int64_t limit_ms, int64_t timeout_ms);

// `is_loaded` says that the program has the driver already. If that dies in a child before its
// kernel, it may only be unable to serve two processes, and so no test has taken place.
guard::DeviceTest test_shown_by(const Outcome& outcome, const std::string& device, bool is_loaded);

// Nothing if the device worked, had an excuse or was not tested. `now` is by file_clock().
std::optional<Failed> doubt_from_choice(const std::string& library, const Outcome& outcome,
                                        bool is_loaded, uint64_t now);

}  // namespace cleat
