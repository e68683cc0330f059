// Surviving an exception from other people's code, whichever compiler built it.
#pragma once

#include "base/unwinding.h"

namespace cleat::os {

// False if an exception of any type left `work`.
bool survives(Callback work);

// For a child, which must show what the exception would do to a program: catch nothing from now on.
void let_exceptions_end_the_process();

// To be called after an exception has left open_library(), from a library's constructor.
void recover_from_open_library();

}  // namespace cleat::os
