#include <linux/futex.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>

#include "os/linux/descriptor.h"
#include "os/memory.h"
#include "os/process.h"
#include "trace/system.h"

namespace cleat::trace {

uint64_t thread_id() { return static_cast<uint64_t>(syscall(SYS_gettid)); }

bool append_to_file(const std::string& path, std::string_view text) {
  if (os::is_privileged()) return false;  // its caller must not choose a file for it to write
  // Opening must not wait for a pipe's reader, but writing must.
  const os::Descriptor file(os::uninterrupted([&] {
    return open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
  }));
  if (!file || fcntl(file.get(), F_SETFL, O_APPEND) != 0) return false;
  // A pipe's reader would see its end between two lines.
  static constinit std::atomic<bool> is_first{true};
  struct stat status {};
  if (is_first.exchange(false) && fstat(file.get(), &status) == 0 && S_ISFIFO(status.st_mode)) {
    fcntl(file.get(), F_DUPFD_CLOEXEC, os::Descriptor::lowest);
  }
  return os::write_harmlessly(file.get(), text);
}

void run_in_forked_children(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

// Quick enough for every call: the kernel reads a word, and answers EFAULT where a load would
// crash. It wakes and moves no waiter.
size_t copy_readable(const void* from, void* to, size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(from);
  size_t readable = 0;
  while (readable < size) {
    const uintptr_t word = (start + readable) / 4 * 4;
    if (syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0L, 0L, word, 0L) < 0 &&
        errno != EAGAIN) {
      break;
    }
    readable += os::smallest_page - (start + readable) % os::smallest_page;
  }
  readable = std::min(readable, size);
  std::copy_n(static_cast<const char*>(from), readable, static_cast<char*>(to));
  return readable;
}

}  // namespace cleat::trace
