/* LeakSanitizer attaches to its process as a debugger does, which a set-uid program forbids. */
#include <unistd.h>

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the sanitizer chose the name */
int __lsan_is_turned_off(void) { return geteuid() != getuid(); }
