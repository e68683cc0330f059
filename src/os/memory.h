// Looking at memory that a driver points to, without crashing on it.
#pragma once

#include "os/modules.h"

namespace cleat::os {

inline constexpr uintptr_t smallest_page = 4096;

enum class Access : uint8_t { read, execute };

// The memory around `address` that allows this access, or an empty range. Nothing if that cannot be
// told without asking the kernel, as for the heap on Linux.
std::optional<Range> known_memory_around(const void* address, Access access);

// These two may read files of /proc, so they are for start-up only.

// As above, and nothing only if the kernel does not tell.
std::optional<Range> code_around(const void* address);
// Copies as much of the start of `from` as is readable, and returns how much that is. If the kernel
// does not tell, it copies `presumed` bytes.
size_t read_memory(const void* from, void* to, size_t size, size_t presumed);

// The return addresses of this thread, innermost first.
std::vector<const void*> call_stack();

}  // namespace cleat::os
