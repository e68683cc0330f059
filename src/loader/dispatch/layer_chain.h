// The layers' tables, each merged with those below it.
#pragma once

#include <atomic>

#include "loader/api/api.h"
#include "os/compiler.h"

namespace cleat {

// The table of the layer that is called first, or null if there is no layer.
CLEAT_HIDDEN extern std::atomic<const Slots*> outermost_layer;

// The table that the next layer is to call.
const Slots& top_of_layer_chain();
void add_to_layer_chain(void* const* offered, size_t count, DeinitLayer deinit);

}  // namespace cleat
