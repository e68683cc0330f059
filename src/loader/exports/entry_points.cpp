// The exported functions, expanded from api.def. routing.h describes the three paths.
#include "loader/api/parameters.h"
#include "loader/explain.h"
#include "loader/exports/routing.h"
#include "loader/exports/watched_call.h"
#include "loader/start_up.h"
#include "os/compiler.h"

namespace cleat {
namespace {

// One test for both: with layers there is no key, and the handle must reach them unread. Two
// addresses that have no bit in common merely take the next path.
CLEAT_ALWAYS_INLINE bool neither_is_null(const void* handle, const void* key) {
  return (reinterpret_cast<uintptr_t>(handle) & reinterpret_cast<uintptr_t>(key)) != 0;
}

// The handle that one of the special calls carries, or null.
template <size_t Slot, class First, class... Rest>
const void* handle_in([[maybe_unused]] First first, [[maybe_unused]] Rest... rest) {
  if constexpr (Slot == slot::clCreateContext) {
    const std::tuple others(rest...);
    return platform_or_device_in(first, std::get<0>(others), std::get<1>(others));
  } else if constexpr (std::is_same_v<First, const cl_context_properties*>) {
    return platform_in(first);
  } else if constexpr (std::is_same_v<First, cl_platform_id>) {
    return first;
  } else {
    return nullptr;
  }
}

template <size_t Slot, class = Function<Slot>,
          bool = !std::is_null_pointer_v<decltype(special_call<Slot>)>>
struct EntryPoint;

template <size_t Slot, class Return, class First, class... Rest>
struct EntryPoint<Slot, Return(CL_API_CALL*)(First, Rest...), false> {
  static constexpr size_t kind = handle_kind<First>;
  // These get a short cut for cl_khr_icd 2.0 with several platforms.
  static constexpr bool is_inner_loop_call =
      std::is_same_v<First, cl_kernel> || Slot == slot::clEnqueueNDRangeKernel;

  // These always go by route(), where they are watched.
  static constexpr bool makes_queue =
      Slot == slot::clCreateCommandQueue || Slot == slot::clCreateCommandQueueWithProperties;
  static constexpr bool builds =
      Slot == slot::clBuildProgram || Slot == slot::clCompileProgram || Slot == slot::clLinkProgram;

  CLEAT_ALWAYS_INLINE static Return enter(First handle, Rest... rest) {
    if constexpr (makes_queue || builds) return next_hop()(handle, rest...);
    const void* key = table_in_use.keys[kind].load(std::memory_order_acquire);
    if (neither_is_null(handle, key) && key == key_of(handle)) [[likely]] {
      return function_in<Slot>(table_in_use.slots)(handle, rest...);
    }
    return look_up(handle, rest...);
  }

  CLEAT_ALWAYS_INLINE static Function<Slot> next_hop() {
    if constexpr (std::is_same_v<First, cl_platform_id>) return &start_first;
    const Slots* layer = outermost_layer.load(std::memory_order_acquire);
    return layer != nullptr ? function_in<Slot>(*layer) : &route;
  }

  // Makes no call but its last, so that it need not save the arguments.
  CLEAT_NEVER_INLINE static Return look_up(First handle, Rest... rest) {
    // The first handle of a kind must reach route(), which puts its table in use.
    const bool direct =
        handle != nullptr && table_in_use.keys[kind].load(std::memory_order_relaxed) != nullptr;
    const Table* table = direct ? direct_table(key_of(handle)) : nullptr;
    return (table != nullptr ? function_in<Slot>(table->slots) : next_hop())(handle, rest...);
  }

  // A call that takes a platform may be the program's first, which the layers must see too.
  CLEAT_NEVER_INLINE static Return CL_API_CALL start_first(First handle, Rest... rest) {
    start_up_for(handle);
    const Slots* layer = outermost_layer.load(std::memory_order_acquire);
    return (layer != nullptr ? function_in<Slot>(*layer) : &route)(handle, rest...);
  }

  CLEAT_NEVER_INLINE static Return CL_API_CALL route(First handle, Rest... rest) {
    if constexpr (std::is_same_v<First, cl_platform_id>) {
      if (handle == nullptr) handle = default_platform_id();
    }
    const auto [function, error] = destination_of(handle, Slot);
    if (function == nullptr) return fail_with<Return>(error, handle, rest...);
    const auto call = reinterpret_cast<Function<Slot>>(function);
    if constexpr (makes_queue || builds) {
      const WatchedCall watched(handle, Slot);
      return call(handle, rest...);
    } else {
      return call(handle, rest...);
    }
  }

  // For cl_khr_icd 2.0 objects whose table serves several platforms.
  static Return CL_API_CALL forward(First handle, Rest... rest) {
    return function_in<Slot>(*reinterpret_cast<const Object*>(handle)->dispatch_data)(handle,
                                                                                      rest...);
  }

  static void add_short_cut(Slots& routes) {
    if constexpr (is_inner_loop_call) routes[Slot] = address_of(&forward);
  }
};

template <size_t Slot, class Return, class... Arguments>
struct EntryPoint<Slot, Return(CL_API_CALL*)(Arguments...), true> {
  static Return enter(Arguments... arguments) {
    if constexpr (Slot == slot::clGetExtensionFunctionAddress ||
                  Slot == slot::clGetExtensionFunctionAddressForPlatform) {
      // Fetching the loader's own functions starts no driver, so the program may still fork.
      const char* name = std::get<const char*>(std::tuple(arguments...));
      if (void* own = name != nullptr ? cleat_function(name) : nullptr) return own;
      if (name != nullptr && own_function_named(name) == nullptr) {
        start_up_for(handle_in<Slot>(arguments...));
      }
    } else if constexpr (Slot != slot::clWaitForEvents && Slot != slot::clUnloadCompiler) {
      if constexpr (Slot == slot::clGetPlatformIDs) look_again_if_nothing_was_found();
      start_up_for(handle_in<Slot>(arguments...));
    }
    const Slots* layer = outermost_layer.load(std::memory_order_acquire);
    return (layer != nullptr ? function_in<Slot>(*layer) : special_call<Slot>)(arguments...);
  }

  static Return CL_API_CALL route(Arguments... arguments) {
    return special_call<Slot>(arguments...);
  }

  static void add_short_cut(Slots& /*routes*/) {}
};

template <size_t... Slot>
Slots every_route(std::index_sequence<Slot...> /*slots*/) {
  return {address_of(&EntryPoint<Slot>::route)...};
}

template <size_t... Slot>
void add_short_cuts(Slots& routes, std::index_sequence<Slot...> /*slots*/) {
  (EntryPoint<Slot>::add_short_cut(routes), ...);
}

}  // namespace

Slots routes_to_drivers() { return every_route(EverySlot()); }

Slots routes_by_dispatch_data() {
  Slots routes = routes_to_drivers();
  add_short_cuts(routes, EverySlot());
  return routes;
}

}  // namespace cleat

// The export lists decide which of these the library shows.
#define CLEAT_API(number, name, block, elf, result, parameters)                   \
  extern "C" CLEAT_VISIBLE result CL_API_CALL name(CLEAT_PARAMETERS parameters) { \
    return cleat::EntryPoint<number>::enter(CLEAT_ARGUMENTS parameters);          \
  }
using namespace cleat;  // for the callback types
#include "loader/api/api.def"
#undef CLEAT_API

void* cleat::entry_point(size_t slot) {
  switch (slot) {
#define CLEAT_API(number, name, block, elf, result, parameters) \
  case number:                                                  \
    return address_of(&::name);
#include "loader/api/api.def"
#undef CLEAT_API
    default:
      return nullptr;
  }
}
