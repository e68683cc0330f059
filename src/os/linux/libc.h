// Where glibc and musl differ. The build takes glibc.cpp or musl.cpp.
#pragma once

#include <link.h>

#include "base/text.h"

namespace cleat::os::libc {

std::string name_and_version();
// Some address inside the C library, and one inside the dynamic linker.
const void* own_address();
const void* linker_address();

// The folders that the dynamic linker searches last, and its index of further libraries, if any.
Strings default_folders();
std::string cache_file();

// The file that holds Cleat's code, by its absolute path. Empty if that is the program.
std::string own_library();
// Where a dlopen of Cleat's looks. This may end with the default folders.
Strings search_folders();

// RTLD_DEEPBIND, or 0.
int deep_binding_flag();

// The list of libraries that debuggers read, which needs no lock.
const link_map* first_module();

// After an exception has left dlopen.
void release_linker_lock();

// For a fork: whether it was made in the middle of a dlopen.
bool linker_is_busy();
// So that nothing which the application has buffered is written twice.
void discard_stream_buffers();

// `status` is null if it is not known. Where a parent can learn it from the system instead, only a
// copy registers anything.
using ExitHandler = void (*)(const int* status);
void catch_exit(ExitHandler handler, bool in_copy);
// In a copy: the handlers of atexit, the latest first, and none of the thread's destructors.
void run_exit_handlers();

}  // namespace cleat::os::libc
