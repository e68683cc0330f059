// Questions to the driver, which the program does not see. A failed one gives an empty answer.
#pragma once

#include <atomic>
#include <cstring>

#include "trace/call.h"

namespace cleat::trace {

// The table that the loader gave the layer, and its length.
inline constinit std::atomic<void* const*> table_below{nullptr};
inline constinit std::atomic<size_t> slots_below{0};

template <size_t Slot>
Function<Slot> below() {
  return reinterpret_cast<Function<Slot>>(table_below.load(std::memory_order_acquire)[Slot]);
}

template <size_t Slot, class Handle, class... Arguments>
std::string ask(Handle handle, Arguments... arguments) {
  constexpr size_t largest_answer = size_t{16} << 20;
  const auto query = Slot < slots_below ? below<Slot>() : nullptr;
  size_t size = 0;
  if (handle == nullptr || query == nullptr ||
      query(handle, arguments..., 0, nullptr, &size) != CL_SUCCESS || size == 0 ||
      size > largest_answer) {
    return {};
  }
  std::string bytes(size, '\0');
  if (query(handle, arguments..., size, bytes.data(), nullptr) != CL_SUCCESS) return {};
  return bytes;
}

inline std::string as_text(const std::string& bytes) {
  return std::string(trim(bytes.substr(0, bytes.find('\0'))));
}

template <class Value>
std::vector<Value> as_values(const std::string& bytes) {
  constexpr size_t size = sizeof(std::array<Value, 1>);
  std::vector<Value> values(bytes.size() / size);
  if (!values.empty()) std::memcpy(values.data(), bytes.data(), values.size() * size);
  return values;
}

template <class Value>
Value as_value(const std::string& bytes) {
  const auto values = as_values<Value>(bytes);
  return values.size() == 1 ? values[0] : Value{};
}

// `type` is the handle's, as the API spells it. Null for a kind that has no context.
inline cl_context context_of(std::string_view type, uint64_t handle) {
  if (type == "cl_context") return as_pointer<cl_context>(handle);
  std::string bytes;
  if (type == "cl_command_queue") {
    bytes = ask<slot::clGetCommandQueueInfo>(as_pointer<cl_command_queue>(handle),
                                             cl_uint{CL_QUEUE_CONTEXT});
  } else if (type == "cl_mem") {
    bytes = ask<slot::clGetMemObjectInfo>(as_pointer<cl_mem>(handle), cl_uint{CL_MEM_CONTEXT});
  } else if (type == "cl_kernel") {
    bytes = ask<slot::clGetKernelInfo>(as_pointer<cl_kernel>(handle), cl_uint{CL_KERNEL_CONTEXT});
  } else if (type == "cl_sampler") {
    bytes =
        ask<slot::clGetSamplerInfo>(as_pointer<cl_sampler>(handle), cl_uint{CL_SAMPLER_CONTEXT});
  } else if (type == "cl_event") {
    bytes = ask<slot::clGetEventInfo>(as_pointer<cl_event>(handle), cl_uint{CL_EVENT_CONTEXT});
  }
  return as_value<cl_context>(bytes);
}

}  // namespace cleat::trace
