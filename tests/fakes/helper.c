/* A library that the fake driver depends on, as real ones do on TBB. HELPER_VALUE tells the copies
 * apart, and 0 leaves the driver without a platform. The other macros make incompatible copies. */
#include <stdlib.h>

#ifdef HELPER_NEEDS_DEEP
int deep_value(void);
#define HELPER_VALUE deep_value()
#endif

#ifdef HELPER_IS_DEEP
int deep_value(void) { return 7; }
#else

#ifndef HELPER_LACKS_DATA
int helper_data = 1;
#endif

#ifndef HELPER_LACKS_AT_ONCE
int helper_at_once(void) {
#ifdef HELPER_FAULTS
  static int* volatile nowhere;
  *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
#endif
  if (HELPER_VALUE < 0) abort();
  return HELPER_VALUE;
}
#endif

#ifndef HELPER_LACKS_IN_BUILD
int helper_in_build(void) {
#ifdef HELPER_CRASHES_IN_BUILD
  abort();
#endif
  return HELPER_VALUE;
}
#endif

#endif
