#include <sched.h>

#include "guard/os/linux/libc.h"

namespace cleat::os::libc {

Clone bare_clone() { return clone; }

void catch_exit(void (* /*handler*/)(int status, void* unused)) {}

}  // namespace cleat::os::libc
