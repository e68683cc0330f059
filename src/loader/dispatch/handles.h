// The kinds of handle, and how a call reports an error.
#pragma once

#include <tuple>
#include <type_traits>

#include "loader/api/api.h"

namespace cleat {

// Fails a call the way its signature reports errors.
template <class Return, class... Arguments>
Return fail_with([[maybe_unused]] cl_int error, [[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_same_v<Return, cl_int>) {
    return error;
  } else if constexpr (std::is_pointer_v<Return>) {
    auto last = std::get<sizeof...(Arguments) - 1>(std::tuple(arguments...));
    if constexpr (std::is_same_v<decltype(last), cl_int*>) {
      if (last != nullptr) *last = error;
    }
    return nullptr;
  }
}

template <class Type, class... Types>
inline constexpr size_t position_among = 0;
template <class Type, class First, class... Rest>
inline constexpr size_t position_among<Type, First, Rest...> =
    std::is_same_v<Type, First> ? 0 : 1 + position_among<Type, Rest...>;

// The kinds of handle that a call can be dispatched on, and the error for a bad one of each.
template <class Type>
inline constexpr size_t handle_kind =
    position_among<Type, cl_platform_id, cl_device_id, cl_context, cl_command_queue, cl_mem,
                   cl_sampler, cl_program, cl_kernel, cl_event>;
inline constexpr size_t handle_kinds = 9;
inline constexpr std::array<cl_int, handle_kinds> invalid_handle_error = {
    CL_INVALID_PLATFORM,      CL_INVALID_DEVICE,     CL_INVALID_CONTEXT,
    CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT, CL_INVALID_SAMPLER,
    CL_INVALID_PROGRAM,       CL_INVALID_KERNEL,     CL_INVALID_EVENT};

}  // namespace cleat
