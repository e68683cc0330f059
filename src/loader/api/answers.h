// The API's conventions, for the queries that Cleat answers itself.
#pragma once

#include <algorithm>
#include <exception>
#include <span>
#include <string_view>

#include "loader/api/opencl.h"

namespace cleat {

template <class Work>
cl_int unless_out_of_memory(Work work) {
  try {
    return work();
  } catch (const std::exception&) {
    return CL_OUT_OF_HOST_MEMORY;
  }
}

inline cl_int answer_with_bytes(std::string_view bytes, size_t size, void* value,
                                size_t* size_ret) {
  if (size_ret != nullptr) *size_ret = bytes.size();
  if (value == nullptr) return CL_SUCCESS;
  if (size < bytes.size()) return CL_INVALID_VALUE;
  bytes.copy(static_cast<char*>(value), bytes.size());
  return CL_SUCCESS;
}

inline cl_int answer_with_text(const char* text, size_t size, void* value, size_t* size_ret) {
  return answer_with_bytes({text, std::string_view(text).size() + 1}, size, value, size_ret);
}

inline cl_int answer_with_devices(std::span<const cl_device_id> found, cl_uint capacity,
                                  cl_device_id* devices, cl_uint* count) {
  if (devices != nullptr) {
    std::copy_n(found.begin(), std::min<size_t>(capacity, found.size()), devices);
  }
  if (count != nullptr) *count = static_cast<cl_uint>(found.size());
  return found.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
}

}  // namespace cleat
