// LeakSanitizer attaches to its process as a debugger does, which a set-uid program forbids.
#include "clients/system.h"

// NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer chose the name
TEST_EXPORT int __lsan_is_turned_off() { return geteuid() != getuid() ? 1 : 0; }
