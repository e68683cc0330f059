// Which of Windows's exceptions Cleat survives. This uses no C++ library, so that a test can build
// it for Microsoft's ABI without one.
#pragma once

#include <windows.h>

namespace cleat::os {

// By a throw, whichever compiler built it. A fault of the processor's means damage, and is not
// survived.
inline bool was_raised_by_software(DWORD code) { return (code & APPLICATION_ERROR_MASK) != 0; }

#ifdef _MSC_VER
// Not catch (...), which under /EHa takes access violations too.
template <class Work>
bool survives_raised(const Work& work) {
  __try {
    work();
    return true;
  } __except (was_raised_by_software(GetExceptionCode()) ? EXCEPTION_EXECUTE_HANDLER
                                                         : EXCEPTION_CONTINUE_SEARCH) {
    return false;
  }
}
#endif

}  // namespace cleat::os
