// Where one driver's libraries take names that a later driver needs for its own.
//
// A process holds one library of each name. So once PoCL 3 has loaded libpocl.so.2, the plug-ins of
// PoCL 7, which ask for that name, get PoCL 3's code. This is worked out from the files, since a
// child need not crash of it.
#pragma once

#include "guard/rehearsal/rehearsal.h"

namespace cleat {

// Both are about drivers[place].

// Whether an earlier driver has its soname, and its plug-ins link to that name. That corrupts
// memory.
bool runs_on_earlier_drivers_code(const LoadOrder& drivers, size_t place);

// Whether it would get other files by itself than it got in that child.
bool got_earlier_drivers_files(const ChildReport& report, const LoadOrder& drivers, size_t place,
                               Linker& linker);

}  // namespace cleat
