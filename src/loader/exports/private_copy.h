// How a target reaches its private copy of Cleat on Linux.
//
// The dynamic linker binds a name to its first definition in the process, whichever file has it. So
// the copy exports no OpenCL function, and the target imports none: it is linked with hidden ones,
// which jump to the addresses that the copy hands out.
#pragma once

#include <cstddef>

#include "os/compiler.h"

// The copy's only export: the function of this slot of api.def.
extern "C" CLEAT_VISIBLE void* cleat_entry_point(size_t slot);
