// A driver that is built on the other drivers, as StarPU's SOCL is. When it is first asked for
// devices, it waits for a worker thread that uses another platform. `stacked` names the library in
// which that thread runs: a second copy of the fake, which no loader knows as a driver.
#pragma once

#include <pthread.h>

#include <algorithm>
#include <array>

#include "fakes/config.h"

namespace fake {

template <size_t Slot>
cleat::Function<Slot> from_loader() {
  return test_system::loader_function<cleat::Function<Slot>>(cleat::name_of[Slot]);
}

// Makes each kind of call that can carry a platform or a device. Null if one fails.
inline void* use_platform(void* handle) {
  namespace slot = cleat::slot;
  auto* const platform = static_cast<cl_platform_id>(handle);
  const std::array<cl_context_properties, 3> naming_it = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  cl_device_id device = nullptr;
  size_t size = 0;
  if (from_loader<slot::clGetPlatformInfo>()(platform, CL_PLATFORM_NAME, 0, nullptr, &size) != 0 ||
      from_loader<slot::clGetDeviceIDs>()(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != 0) {
    return nullptr;
  }
  const auto create_context = from_loader<slot::clCreateContext>();
  const std::array<void*, 4> results = {
      create_context(nullptr, 1, &device, nullptr, nullptr, nullptr),
      create_context(naming_it.data(), 1, &device, nullptr, nullptr, nullptr),
      from_loader<slot::clCreateContextFromType>()(naming_it.data(), CL_DEVICE_TYPE_ALL, nullptr,
                                                   nullptr, nullptr),
      from_loader<slot::clGetExtensionFunctionAddressForPlatform>()(platform, "clNameFAKE")};
  return std::count(results.begin(), results.end(), nullptr) == 0 ? handle : nullptr;
}

inline bool works_in_a_worker(cl_platform_id platform) {
  void* runtime = test_system::open_library(config().text("stacked"));
  const auto work =
      reinterpret_cast<void* (*)(void*)>(test_system::find_symbol(runtime, "fake_worker"));
  pthread_t thread{};
  void* result = nullptr;
  pthread_create(&thread, nullptr, work, platform);
  pthread_join(thread, &result);
  return result != nullptr;
}

inline bool can_use_a_platform_other_than(cl_platform_id own) {
  static const bool can = [own] {
    std::array<cl_platform_id, 8> platforms{};
    from_loader<cleat::slot::clGetPlatformIDs>()(8, platforms.data(), nullptr);
    return std::any_of(platforms.begin(), platforms.end(), [own](cl_platform_id other) {
      return other != nullptr && other != own && works_in_a_worker(other);
    });
  }();
  return can;
}

}  // namespace fake
