#include "os/exceptions.h"

#include <unwind.h>

#include "os/linux/libc.h"

namespace cleat::os {
namespace {

bool catching = true;

}  // namespace

bool survives(Callback work) {
  if (!catching) {
    work();
    return true;
  }
  // Cleat's own copy of the unwinder must have run once before it can meet another's exception.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
  try {
    work();
    return true;
  } catch (...) {
    return false;
  }
}

void let_exceptions_end_the_process() { catching = false; }

// The exception has skipped dlopen's unlocking, so any other thread's dlopen would wait for ever.
void recover_from_open_library() { libc::release_linker_lock(); }

}  // namespace cleat::os
