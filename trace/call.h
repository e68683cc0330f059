// A call with its types erased, so that one piece of code can describe any of them.
#pragma once

#include <span>
#include <type_traits>

#include "base/text.h"
#include "loader/api/api.h"
#include "trace/system.h"

namespace cleat::trace {

struct Call {
  size_t slot = 0;
  std::span<const uint64_t> arguments;
};

// As api.def spells them, which tells a cl_mem_flags from a cl_ulong.
Strings parameter_types(size_t slot);

template <class Type>
uint64_t as_word(Type value) {
  if constexpr (std::is_pointer_v<Type>) {
    return reinterpret_cast<uintptr_t>(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <class Pointer>
Pointer as_pointer(uint64_t word) {
  return reinterpret_cast<Pointer>(static_cast<uintptr_t>(word));
}

// Up to `count` items, or as many as can be read: the program may have passed a bad pointer.
template <class Item>
std::vector<Item> items_at(uint64_t address, uint64_t count) {
  constexpr uint64_t most_items = 64;
  constexpr size_t item_size = sizeof(std::array<Item, 1>);
  std::vector<Item> items(static_cast<size_t>(count < most_items ? count : most_items));
  if (address == 0 || items.empty()) return {};
  const auto* first = as_pointer<const void*>(address);
  items.resize(copy_readable(first, items.data(), items.size() * item_size) / item_size);
  return items;
}

constexpr bool is_launch(size_t index) {
  return index == slot::clEnqueueNDRangeKernel || index == slot::clEnqueueTask;
}

constexpr bool makes_kernels(size_t index) {
  return index == slot::clCreateKernel || index == slot::clCreateKernelsInProgram ||
         index == slot::clCloneKernel;
}

constexpr bool is_build(size_t index) {
  return index == slot::clBuildProgram || index == slot::clCompileProgram ||
         index == slot::clLinkProgram;
}

}  // namespace cleat::trace
