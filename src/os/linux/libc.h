// Where glibc and musl differ. The build takes glibc.cpp or musl.cpp.
#pragma once

#include "os/modules.h"

namespace cleat::os::libc {

std::string name_and_version();
// Some address inside the C library, and one inside the dynamic linker.
const void* own_address();
const void* linker_address();

// The folders that the dynamic linker searches last, and its index of further libraries, if any.
Strings default_folders();
std::string cache_file();

// The file that holds Cleat's code, by its absolute path. Empty if that is the program.
std::string own_library(Confinement confinement);
// Where a dlopen of Cleat's looks. This may end with the default folders.
Strings search_folders();

// RTLD_DEEPBIND, or 0.
int deep_binding_flag();

}  // namespace cleat::os::libc
