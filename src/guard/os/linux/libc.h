// Where glibc and musl differ for a child. The build takes glibc.cpp or musl.cpp.
#pragma once

namespace cleat::os::libc {

// clone(), past any sanitizer that would take it for a fork. Null if the C library cannot bear one
// that shares its memory.
using Clone = int (*)(int (*function)(void*), void* stack, int flags, void* argument, ...);
Clone bare_clone();

// Does nothing where a handler cannot be told the status. The parent then has it from the system.
void catch_exit(void (*handler)(int status, void* unused));

}  // namespace cleat::os::libc
