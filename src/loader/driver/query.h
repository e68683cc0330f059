// Asking a loaded driver about itself. What the driver throws arrives as os::ForeignException.
#pragma once

#include <algorithm>

#include "base/platform_info.h"
#include "loader/driver/driver.h"
#include "os/exceptions.h"

namespace cleat {

template <size_t Slot>
auto driver_function(const Table& table) {
  return os::foreign(function_in<Slot>(table.slots));
}

// The answer to a clGet*Info string query; empty if the driver gives none.
template <class Query>
std::string query_text(Query query) {
  constexpr size_t longest_answer = size_t{1} << 20;
  size_t size = 0;
  if (query(0, nullptr, &size) != CL_SUCCESS || size == 0 || size > longest_answer) return {};
  std::string text(size, '\0');
  if (query(size, text.data(), nullptr) != CL_SUCCESS) return {};
  text.resize(std::min(text.find('\0'), size));
  return text;
}

inline std::string platform_text(Function<slot::clGetPlatformInfo> get_info,
                                 cl_platform_id platform, cl_platform_info name) {
  return query_text([&](size_t size, void* value, size_t* size_ret) {
    return os::call_foreign(get_info, platform, name, size, value, size_ret);
  });
}

// Asks the driver for its KHR forms.
CallSupport call_support(const Platform& platform);

// These initialise the platform's devices.
void count_devices(Driver& driver, Announce announce);
std::vector<cl_device_id> devices_of(const Platform& platform);
// After count_devices().
void describe(Driver& driver, Announce announce);
// Fills in the identities that are not known, for what this process has described.
void identify(std::vector<PlatformInfo>& platforms);

}  // namespace cleat
