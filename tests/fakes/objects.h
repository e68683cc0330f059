// The fake driver's objects, and how it writes the arguments of a call into its journal.
#pragma once

#include <array>
#include <string>
#include <tuple>
#include <type_traits>

#include "loader/api/api.h"

namespace fake {

using Kinds = std::tuple<cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem,
                         cl_sampler, cl_program, cl_kernel, cl_event>;
inline constexpr std::array kind_names = {"platform", "device",  "context", "queue", "mem",
                                          "sampler",  "program", "kernel",  "event"};

template <class Type, size_t Index = 0>
constexpr size_t kind_of() {
  if constexpr (Index == kind_names.size()) {
    return Index;
  } else {
    return std::is_same_v<Type, std::tuple_element_t<Index, Kinds>> ? Index
                                                                    : kind_of<Type, Index + 1>();
  }
}

template <class Type>
constexpr bool is_handle = kind_of<Type>() < kind_names.size();

struct Object {
  void** table = nullptr;
  void* dispatch_data = nullptr;
  size_t platform = 0;
  cl_device_type type = 0;
  size_t number = 0;  // of a device, in its platform
};

// Tests pass small numbers for the pointers that are only to be carried through.
template <class Pointer>
bool is_real(Pointer pointer) {
  return reinterpret_cast<uintptr_t>(pointer) >= 0x10000;
}

template <class Number>
std::string list_text(const Number* list, bool is_property_list) {
  std::string text = "[" + std::to_string(list[0]);
  for (size_t at = 0; is_property_list && list[at] != 0; at += 2) {
    text +=
        "," +
        (static_cast<uint64_t>(list[at + 1]) < 0x10000 ? std::to_string(list[at + 1]) : "handle") +
        "," + std::to_string(list[at + 2]);
  }
  return text + "]";
}

template <size_t Slot, class Type>
std::string argument_text(Type value) {
  if constexpr (!std::is_pointer_v<Type>) {
    return std::to_string(value);
  } else if (!is_real(value)) {
    return std::to_string(reinterpret_cast<uintptr_t>(value));
  } else if constexpr (is_handle<Type>) {
    return kind_names[kind_of<Type>()];
  } else if constexpr (std::is_same_v<Type, const cl_image_desc*>) {
    std::string text = "{" + std::to_string(value->image_type);
    for (const size_t size : {value->image_width, value->image_height, value->image_depth,
                              value->image_row_pitch, value->image_slice_pitch}) {
      text += "," + std::to_string(size);
    }
    return text + "}";
  } else if constexpr (std::is_same_v<Type, const cl_ulong*> ||
                       std::is_same_v<Type, const cl_context_properties*> ||
                       (std::is_same_v<Type, const size_t*> &&
                        Slot == cleat::slot::clEnqueueNDRangeKernel)) {
    return list_text(value, Slot != cleat::slot::clEnqueueNDRangeKernel);
  } else {
    return "pointer";
  }
}

}  // namespace fake
