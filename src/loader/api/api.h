// api.def as C++: slot numbers, signatures and names.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "loader/api/opencl.h"

namespace cleat {

// Unscoped, so that `slot::clFinish` indexes a table.
namespace slot {
enum : size_t {
#define CLEAT_API(number, name, block, elf, result, parameters) name = (number),
#include "loader/api/api.def"
#undef CLEAT_API
  count
};
}  // namespace slot

using Slots = std::array<void*, slot::count>;
using EverySlot = std::make_index_sequence<slot::count>;

template <size_t Slot>
struct Api;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types
#define CLEAT_API(number, name, block, elf, result, parameters) \
  template <>                                                   \
  struct Api<number> {                                          \
    using Function = result(CL_API_CALL*) parameters;           \
  };
// NOLINTEND(bugprone-macro-parentheses)
#include "loader/api/api.def"
#undef CLEAT_API

template <size_t Slot>
using Function = typename Api<Slot>::Function;

template <size_t Slot>
Function<Slot> function_in(const Slots& slots) {
  return reinterpret_cast<Function<Slot>>(slots[Slot]);
}

template <class Pointer>
void* address_of(Pointer function) {
  return reinterpret_cast<void*>(function);
}

enum class Block : uint8_t {
  v1_0,
  v1_1,
  v1_2,
  v2_0,
  v2_1,
  v2_2,
  v3_0,
  v3_1,
  gl_sharing,
  gl_event,
  egl_image,
  egl_event,
  device_fission,
  subgroups,
  d3d10_sharing,
  d3d11_dx9_sharing,
};

constexpr bool is_core(Block block) { return block <= Block::v3_1; }
constexpr bool is_direct3d(Block block) { return block >= Block::d3d10_sharing; }

inline constexpr std::array<Block, slot::count> block_of = {
#define CLEAT_API(number, name, block, elf, result, parameters) Block::block,
#include "loader/api/api.def"
#undef CLEAT_API
};

inline constexpr std::array<const char*, slot::count> name_of = {
#define CLEAT_API(number, name, block, elf, result, parameters) #name,
#include "loader/api/api.def"
#undef CLEAT_API
};

}  // namespace cleat
