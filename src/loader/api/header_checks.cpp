// Holds api.def against whatever the installed OpenCL headers declare. It yields no code.
#include <cstddef>
#include <type_traits>

#include "loader/api/api.h"

#include <CL/cl_icd.h>

namespace cleat {
namespace {

// Headers declare a slot as void* where they lack its types, as for Direct3D on Linux.
template <class Member, size_t Slot>
constexpr bool has_signature =
    std::is_same_v<Member, void*> || std::is_same_v<Member, Function<Slot>>;

// Older headers end before the last slots.
#define CLEAT_API(number, name, block, elf, result, parameters)      \
  template <class Dispatch>                                          \
  constexpr bool agrees_on_##name() {                                \
    if constexpr (requires(Dispatch table) { table.name; }) {        \
      return offsetof(Dispatch, name) == (number) * sizeof(void*) && \
             has_signature<decltype(Dispatch::name), number>;        \
    } else {                                                         \
      return sizeof(Dispatch) <= (number) * sizeof(void*);           \
    }                                                                \
  }                                                                  \
  static_assert(agrees_on_##name<cl_icd_dispatch>(), #name " differs from the headers");
#include "loader/api/api.def"
#undef CLEAT_API

}  // namespace
}  // namespace cleat
