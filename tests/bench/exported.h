// A function of a loader that a benchmark has opened itself.
#pragma once

#include <dlfcn.h>

#include "loader/api/api.h"

template <size_t Slot>
cleat::Function<Slot> exported(void* loader) {
  return reinterpret_cast<cleat::Function<Slot>>(dlsym(loader, cleat::name_of[Slot]));
}
