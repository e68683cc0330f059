// What the layer needs from the system, beyond what the loader does.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleat::trace {

uint64_t thread_id();
// In one write, which no other thread or process can split. It opens the file each time, since the
// program may close descriptors that it does not know.
bool append_to_file(const std::string& path, std::string_view text);
void run_in_forked_children(void (*function)());
// Copies as much of the start of `from` as is readable, and returns how much that is.
size_t copy_readable(const void* from, void* to, size_t size);

}  // namespace cleat::trace
