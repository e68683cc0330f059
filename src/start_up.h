// Start-up: the stages in order, once for the process.
#pragma once

#include <atomic>

#include "loading/load.h"

namespace cleat {

// Set once start-up has finished, and never cleared.
extern std::atomic<const Loading*> finished_start_up;

// Runs start-up if need be. A call from inside a driver's or layer's initialisation returns at
// once with the unfinished state. Null if nothing is known, as in a child.
const Loading* start_up(bool with_warnings = true) noexcept;

// The first two stages. Loads nothing.
Inputs read_inputs();

}  // namespace cleat
