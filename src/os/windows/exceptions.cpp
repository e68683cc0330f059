// MinGW's catch (...) sees only its own exceptions, so Microsoft's need a handler of the system's.
#include "os/exceptions.h"

#include <csetjmp>

#include "os/compiler.h"
#include "os/windows/raised_exceptions.h"
#include "os/windows/win32.h"

namespace cleat::os {
namespace {

bool catching = true;

#ifndef _MSC_VER
thread_local std::jmp_buf* way_out = nullptr;

CLEAT_NEVER_INLINE bool survives_own_kind(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (...) {
    return false;
  }
}

}  // namespace

extern "C" [[gnu::used]] EXCEPTION_DISPOSITION NTAPI cleat_on_exception(EXCEPTION_RECORD* record,
                                                                        void* /*frame*/,
                                                                        CONTEXT* /*context*/,
                                                                        void* /*dispatcher*/) {
  const bool raised = was_raised_by_software(record->ExceptionCode);
  if (raised && (record->ExceptionFlags & EXCEPTION_UNWIND) == 0) std::longjmp(*way_out, 1);
  return ExceptionContinueSearch;
}

namespace {

CLEAT_NEVER_INLINE bool run_with_handler(const std::function<void()>& work) {
  volatile bool survived = false;  // which also keeps this frame on the stack
#ifdef __i386__
  // GCC 12 takes the thread's block, which has a small address in its segment, for a null pointer.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Warray-bounds"
  EXCEPTION_REGISTRATION_RECORD*& chain = reinterpret_cast<NT_TIB*>(NtCurrentTeb())->ExceptionList;
#pragma GCC diagnostic pop
  EXCEPTION_REGISTRATION_RECORD link{chain, cleat_on_exception};
  chain = &link;
  survived = survives_own_kind(work);
  chain = link.Next;
#else
  asm volatile(".seh_handler cleat_on_exception, @except");
  survived = survives_own_kind(work);
#endif
  return survived;
}

bool survives_raised(const std::function<void()>& work) {
  std::jmp_buf here;
  std::jmp_buf* const outer = std::exchange(way_out, &here);
  volatile bool survived = false;
  if (setjmp(here) == 0) survived = run_with_handler(work);
  way_out = outer;
  return survived;
}
#endif

}  // namespace

bool survives(const std::function<void()>& work) {
  if (catching) return survives_raised(work);
  work();
  return true;
}

void let_exceptions_end_the_process() { catching = false; }

void prepare_for_unwinding() {}

}  // namespace cleat::os
