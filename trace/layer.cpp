// The layer's exports, and a function for each row of api.def.
#include <algorithm>
#include <tuple>

#include "loader/api/answers.h"
#include "os/compiler.h"
#include "trace/causes.h"
#include "trace/events.h"
#include "trace/objects.h"
#include "trace/output.h"
#include "trace/queries.h"
#include "trace/ticks.h"
#include "trace/totals.h"

namespace cleat::trace {
namespace {

// Whether the function is one such as clRetainKernel. Devices are not followed.
constexpr bool is_named(size_t index, std::string_view start) {
  const std::string_view name = name_of[index];
  return name.starts_with(start) && name.find("Device") == std::string_view::npos;
}

// Its last parameters are a capacity, an array of handles and their number.
constexpr bool gives_list(size_t index) {
  return index == slot::clGetPlatformIDs || index == slot::clGetDeviceIDs ||
         index == slot::clCreateSubDevices || index == slot::clCreateKernelsInProgram;
}

// Nothing here has a destructor, so a driver's exception passes through as it does without a layer.
template <size_t Slot, class = Function<Slot>>
struct Traced;

template <size_t Slot, class Return, class... Arguments>
struct Traced<Slot, Return(CL_API_CALL*)(Arguments...)> {
  static constexpr bool makes_context_or_queue =
      std::is_same_v<Return, cl_context> || std::is_same_v<Return, cl_command_queue>;
  // Its last parameter, then, is where the error goes.
  static constexpr bool has_error_parameter =
      std::is_pointer_v<Return> && (std::is_same_v<Arguments, cl_int*> || ...);

  static Return CL_API_CALL enter(Arguments... arguments) {
    const std::array<uint64_t, sizeof...(Arguments)> words = {as_word(arguments)...};
    const Call call{Slot, words};
    if (prints_every_call || !has_been_called.load(std::memory_order_relaxed)) before_call(call);
    if constexpr (is_named(Slot, "clRelease")) release_object(words[0]);
    if constexpr (is_build(Slot)) {
      WatchedBuild* build = nullptr;
      const auto both = std::tie(arguments...);
      if (auto& callback = std::get<ProgramCallback&>(both); callback != nullptr) {
        build = watch_build(call, callback, std::get<void*&>(both));
      }
      return pass_on(call, build, arguments...);
    } else {
      return pass_on(call, nullptr, arguments...);
    }
  }

  CLEAT_ALWAYS_INLINE static Return pass_on([[maybe_unused]] const Call& call,
                                            [[maybe_unused]] WatchedBuild* build,
                                            Arguments... arguments) {
    [[maybe_unused]] cl_int own_error = CL_SUCCESS;
    [[maybe_unused]] cl_int* error = &own_error;
    if constexpr (has_error_parameter) {
      cl_int*& given = std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
      if (given == nullptr) given = &own_error;
      error = given;
    }
    [[maybe_unused]] cl_uint own_count = 0;
    if constexpr (gives_list(Slot)) {
      cl_uint*& count = std::get<cl_uint*&>(std::tie(arguments...));
      if (count == nullptr && call.arguments[sizeof...(Arguments) - 2] != 0) count = &own_count;
    }
    const auto start = ticks_now();
    if constexpr (std::is_void_v<Return>) {
      below<Slot>()(arguments...);
      count_call(Slot, ticks_now() - start);
    } else {
      const Return result = below<Slot>()(arguments...);
      count_call(Slot, ticks_now() - start);
      look_at(result, error, call, build);
      if constexpr (std::is_pointer_v<Return>) {
        if (has_error_parameter && result != nullptr) note_success(call, result, arguments...);
      } else {
        if (result == CL_SUCCESS) note_success(call, nullptr, arguments...);
      }
      return result;
    }
  }

  static void note_given(const void* handles, size_t count, uint64_t original = 0) {
    constexpr bool are_objects = !gives_list(Slot) || Slot == slot::clCreateKernelsInProgram;
    for (void* handle : std::span(static_cast<void* const*>(handles), are_objects ? count : 0)) {
      add_object(as_word(handle), Slot, std::is_same_v<Return, cl_mem>, original);
    }
    if (prints_every_call || Slot == slot::clGetDeviceIDs) after_giving(Slot, handles, count);
  }

  CLEAT_ALWAYS_INLINE static void note_success([[maybe_unused]] const Call& call,
                                               [[maybe_unused]] void* made,
                                               Arguments... arguments) {
    [[maybe_unused]] const std::tuple all(arguments...);
    if constexpr (Slot == slot::clSetKernelArg || Slot == slot::clSetKernelArgSVMPointer) {
      note_argument(call.arguments[0], call.arguments[1]);
    } else if constexpr (is_named(Slot, "clRetain")) {
      retain_object(call.arguments[0]);
    } else if constexpr (gives_list(Slot)) {
      constexpr size_t last = sizeof...(Arguments) - 1;
      if (const auto* list = std::get<last - 1>(all)) {
        note_given(list, std::min(std::get<last - 2>(all), *std::get<last>(all)));
      }
    } else if constexpr ((std::is_same_v<Arguments, cl_event*> || ...)) {
      if (const cl_event* event = std::get<cl_event*>(all)) note_given(event, 1);
    } else if constexpr (has_error_parameter) {
      note_given(&made, 1, Slot == slot::clCloneKernel ? call.arguments[0] : 0);
    }
  }

  static void look_at(cl_int result, const cl_int* /*error*/, const Call& call,
                      WatchedBuild* build) {
    if (build != nullptr) {
      after_watched_build(*build, result);
    } else if (result != CL_SUCCESS) {
      after_failure(call, result, nullptr);
    }
  }

  static void look_at(void* made, const cl_int* error, const Call& call, WatchedBuild* build) {
    if constexpr (is_named(Slot, "clGetExtensionFunctionAddress")) {
      if (made != nullptr) note_extension_function(as_pointer<const char*>(call.arguments.back()));
    }
    // To ask for a function that is not there is no failure.
    if (!has_error_parameter && Slot != slot::clSVMAlloc) return;
    if (build != nullptr) {
      after_watched_build(*build, *error);
    } else if (made == nullptr || (Slot == slot::clLinkProgram && *error != CL_SUCCESS)) {
      after_failure(call, *error, made);  // a failed link may give a program, for its log
    } else if (makes_context_or_queue) {
      after_making_context_or_queue(call, made);
    }
  }
};

template <size_t... Slot>
Slots every_traced_function(std::index_sequence<Slot...> /*slots*/) {
  return {address_of(&Traced<Slot>::enter)...};
}

constinit Slots layer_table{};
constinit std::atomic<bool> serves_a_loader{false};

cl_int initialise(cl_uint count, void* const* target, cl_uint* count_ret, void* const** table_ret) {
  // The layer needs the first version's part of the table.
  if (target == nullptr || count_ret == nullptr || table_ret == nullptr ||
      count <= slot::clGetExtensionFunctionAddress) {
    return CL_INVALID_VALUE;
  }
  // It has one table to call, and must not send one loader's calls to another.
  if (serves_a_loader.exchange(true) && target != table_below) {
    print({"this process has a second OpenCL loader, whose calls are not traced"});
    return CL_INVALID_OPERATION;
  }
  if (table_below == nullptr) start_tracing();
  table_below = target;
  slots_below = *count_ret = std::min<cl_uint>(count, slot::count);
  const Slots traced = every_traced_function(EverySlot());
  for (size_t index = 0; index < *count_ret; ++index) {
    layer_table[index] = target[index] != nullptr ? traced[index] : nullptr;
  }
  *table_ret = layer_table.data();
  return CL_SUCCESS;
}

}  // namespace
}  // namespace cleat::trace

extern "C" {

CLEAT_VISIBLE cl_int CL_API_CALL clGetLayerInfo(cl_uint name, size_t size, void* value,
                                                size_t* size_ret) {
  using namespace cleat;
  if (name == layer_name_query) return answer_with_text("Cleat trace", size, value, size_ret);
  if (name != layer_api_version_query) return CL_INVALID_VALUE;
  return answer_with_bytes(
      {reinterpret_cast<const char*>(&layer_api_version), sizeof layer_api_version}, size, value,
      size_ret);
}

CLEAT_VISIBLE cl_int CL_API_CALL clInitLayer(cl_uint count, void* const* target, cl_uint* count_ret,
                                             void* const** table_ret) {
  return cleat::unless_out_of_memory(
      [&] { return cleat::trace::initialise(count, target, count_ret, table_ret); });
}

// The Khronos loader ignores a layer that lacks this. No property is defined yet.
CLEAT_VISIBLE cl_int CL_API_CALL clInitLayerWithProperties(cl_uint count, void* const* target,
                                                           cl_uint* count_ret,
                                                           void* const** table_ret,
                                                           const cl_ulong* /*properties*/) {
  return cleat::unless_out_of_memory(
      [&] { return cleat::trace::initialise(count, target, count_ret, table_ret); });
}

CLEAT_VISIBLE cl_int CL_API_CALL clDeinitLayer() {
  if (cleat::trace::serves_a_loader.exchange(false)) cleat::trace::print_summary();
  return CL_SUCCESS;
}

}  // extern "C"
