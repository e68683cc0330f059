#include <sys/syscall.h>
#include <sys/uio.h>
#include <unwind.h>

#include <algorithm>

#include "os/linux/descriptor.h"
#include "os/modules.h"

namespace cleat::os {
namespace {

// The kernel does the reading, and answers EFAULT where a load would crash. These are raw
// system calls because a sanitizer's wrappers would report the read past a short table.
bool copy_within_page(const Pipe& pipe, const char* from, char* to, size_t size) {
  const auto expected = static_cast<long>(size);
  if (pipe) {
    return syscall(SYS_write, pipe.writer.get(), from, size) == expected &&
           syscall(SYS_read, pipe.reader.get(), to, size) == expected;
  }
  // Out of descriptors. This is the second choice because sandboxes often forbid it.
  const iovec local{to, size};
  const iovec remote{const_cast<char*>(from), size};
  return syscall(SYS_process_vm_readv, getpid(), &local, 1L, &remote, 1L, 0L) == expected;
}

}  // namespace

size_t read_memory(const void* from, void* to, size_t size) {
  constexpr size_t smallest_page = 4096;
  const Pipe pipe;
  size_t done = 0;
  while (done < size) {
    const uintptr_t next = reinterpret_cast<uintptr_t>(from) + done;
    const size_t part = std::min(size - done, smallest_page - next % smallest_page);
    if (!copy_within_page(pipe, reinterpret_cast<const char*>(next), static_cast<char*>(to) + done,
                          part)) {
      break;
    }
    done += part;
  }
  return done;
}

std::vector<const void*> call_stack() {
  // Not backtrace(), which loads a library.
  std::vector<const void*> stack;
  stack.reserve(128);
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& found = *static_cast<std::vector<const void*>*>(data);
        found.push_back(reinterpret_cast<const void*>(_Unwind_GetIP(frame)));
        return found.size() < found.capacity() ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &stack);
  return stack;
}

}  // namespace cleat::os
