#include "os/exceptions.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <unwind.h>

#include "os/modules.h"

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
// glibc has no call for this. Its lock is the one recursive mutex of its own that this thread
// holds.
void recover_from_open_library() {
  auto* state = static_cast<char*>(find_global_symbol("_rtld_global"));
  Dl_info info{};
  void* symbol = nullptr;
  if (state == nullptr || dladdr1(state, &info, &symbol, RTLD_DL_SYMENT) == 0) return;
  const size_t size = symbol != nullptr ? static_cast<ElfW(Sym)*>(symbol)->st_size : 0;
  const long self = syscall(SYS_gettid);
  for (size_t at = 0; at + sizeof(pthread_mutex_t) <= size; at += alignof(pthread_mutex_t)) {
    auto* mutex = reinterpret_cast<pthread_mutex_t*>(state + at);
    if (mutex->__data.__owner == self && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
        mutex->__data.__count > 0) {
      pthread_mutex_unlock(mutex);
      return;
    }
  }
}

}  // namespace cleat::os
