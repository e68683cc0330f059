// The OpenCL functions of a target that has a private copy. This file is linked into that target,
// which may be written in C, so it uses nothing of the C++ runtime.
#include <dlfcn.h>

#include "loader/api/api.h"
#include "loader/api/parameters.h"
#include "loader/exports/private_copy.h"

// cmake/PrivateCopy.cmake has the linker ask for this.
extern "C" CLEAT_HIDDEN const char cleat_private_calls = 0;

namespace cleat {
namespace {

void* functions[slot::count];  // NOLINT(modernize-avoid-c-arrays): std::array may call the runtime

// The name may be bound to the copy of another plug-in, if that was opened RTLD_GLOBAL. A handle
// searches only what this target needs. A program has no handle, but its own copy comes first.
decltype(&cleat_entry_point) own_copy() {
  Dl_info own{};
  dladdr(&cleat_private_calls, &own);
  void* handle = dlopen(own.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  void* found = nullptr;
  if (handle != nullptr) {
    found = dlsym(handle, "cleat_entry_point");
    dlclose(handle);
  }
  if (found != nullptr) return reinterpret_cast<decltype(&cleat_entry_point)>(found);
  dlerror();  // or the application's next dlerror() would report it
  return &cleat_entry_point;
}

// All at once, so that no later call, such as one from a driver's callback, waits for the linker.
CLEAT_NEVER_INLINE void* find_functions(size_t wanted) {
  const auto entry_point = own_copy();
  for (size_t index = 0; index < slot::count; ++index) {
    __atomic_store_n(&functions[index], entry_point(index), __ATOMIC_RELEASE);
  }
  return entry_point(wanted);
}

CLEAT_ALWAYS_INLINE void* function_for(size_t index) {
  void* function = __atomic_load_n(&functions[index], __ATOMIC_ACQUIRE);
  return function != nullptr ? function : find_functions(index);
}

}  // namespace
}  // namespace cleat

#define CLEAT_API(number, name, block, elf, result, parameters)                                    \
  extern "C" CLEAT_HIDDEN result CL_API_CALL name(CLEAT_PARAMETERS parameters) {                   \
    return reinterpret_cast<Function<(number)>>(function_for(number))(CLEAT_ARGUMENTS parameters); \
  }
using namespace cleat;  // for the callback types
#include "loader/api/api.def"
#undef CLEAT_API
