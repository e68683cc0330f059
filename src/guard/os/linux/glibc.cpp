#include <gnu/libc-version.h>

#include <cstdlib>

#include "base/text.h"
#include "guard/os/linux/libc.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);

namespace cleat::os::libc {

Clone bare_clone() {
  // Before 2.25 it caches the process ID in the thread, which a bare clone leaves wrong.
  const Strings parts = split(gnu_get_libc_version(), '.');
  const bool is_old =
      parts.size() > 1 && parts[0] == "2" && parse_number(parts[1]).value_or(0) < 25;
  return is_old ? nullptr : __clone;
}

void catch_exit(void (*handler)(int status, void* unused)) { on_exit(handler, nullptr); }

}  // namespace cleat::os::libc
