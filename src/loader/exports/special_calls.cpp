// The calls for which the loader must choose the driver by rules of its own.
#include "loader/exports/special_calls.h"

#include <array>

#include "loader/explain.h"
#include "loader/exports/watched_call.h"
#include "loader/start_up.h"
#include "os/conventions.h"

namespace cleat {
namespace {

// The first platform that passes the test, or null. It runs start-up if need be.
template <class Test>
const Platform* find_platform(Test test) {
  const StartUp* start = start_up();
  for (size_t index = 0; start != nullptr; ++index) {
    const Platform* platform = start->loading.platforms.at(index);  // null past the last
    if (platform == nullptr || test(*platform)) return platform;
  }
  return nullptr;
}

// Where the list holds the value of CL_CONTEXT_PLATFORM, or null.
const cl_context_properties* platform_property(const cl_context_properties* properties) {
  for (; properties != nullptr && *properties != 0; properties += 2) {
    if (*properties == CL_CONTEXT_PLATFORM) return properties + 1;
  }
  return nullptr;
}

// Apart, so that the quick path need not save its arguments.
CLEAT_NEVER_INLINE cl_int wait_by_general_path(cl_uint count, const cl_event* events) {
  return call_by<slot::clWaitForEvents>(events[0], CL_INVALID_EVENT, count, events);
}

// An application that used these could redirect the calls of everything else in the process.
bool is_for_loaders_only(std::string_view name) {
  return name == "clIcdGetFunctionAddressForPlatformKHR" ||
         name == "clIcdSetPlatformDispatchDataKHR";
}

}  // namespace

cl_platform_id platform_in(const cl_context_properties* properties) {
  const auto* value = platform_property(properties);
  return value != nullptr ? reinterpret_cast<cl_platform_id>(*value) : nullptr;
}

const void* platform_or_device_in(const cl_context_properties* properties, cl_uint device_count,
                                  const cl_device_id* devices) {
  if (platform_property(properties) != nullptr) return platform_in(properties);
  return devices != nullptr && device_count != 0 ? devices[0] : nullptr;
}

const Platform* listed_platform(cl_platform_id id) {
  const StartUp* start = start_up_so_far();
  return start != nullptr ? start->loading.platforms.with_id(id) : nullptr;
}

cl_platform_id platform_chosen_by(const cl_context_properties* properties) {
  if (properties == nullptr) return default_platform_id();
  auto* const named = platform_in(properties);
  // Until start-up is over, the list cannot tell that a platform is unknown.
  const bool is_under_way = start_up_so_far() != nullptr && finished_start_up == nullptr;
  return is_under_way || listed_platform(named) != nullptr ? named : nullptr;
}

void* own_function_named(std::string_view name) {
  if (void* function = cleat_function(name)) return function;
  if (name == "clGetICDLoaderInfoOCLICD") return address_of(&get_loader_info);
  for (size_t index = 0; index < slot::count; ++index) {
    const Block block = block_of[index];
    const bool offered = !is_core(block) && (os::conventions.has_direct3d || !is_direct3d(block));
    if (offered && name == name_of[index]) return entry_point(index);
  }
  return nullptr;
}

cl_int CL_API_CALL get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count) {
  if (platforms == nullptr ? count == nullptr : capacity == 0) return CL_INVALID_VALUE;
  cl_uint found = 0;
  find_platform([&](const Platform& platform) {
    if (platforms != nullptr && found < capacity) platforms[found] = platform.id;
    ++found;
    return false;
  });
  // A program that skips the error check then gets another error, and not a crash.
  for (cl_uint index = found; platforms != nullptr && index < capacity; ++index) {
    platforms[index] = nullptr;
  }
  if (count != nullptr) *count = found;
  if (start_up_ran_out_of_memory()) return CL_OUT_OF_HOST_MEMORY;
  return found == 0 ? CL_PLATFORM_NOT_FOUND_KHR : CL_SUCCESS;
}

cl_context CL_API_CALL create_context(const cl_context_properties* properties, cl_uint device_count,
                                      const cl_device_id* devices, ContextErrorCallback notify,
                                      void* user_data, cl_int* error) {
  const void* handle = nullptr;
  cl_int if_invalid = CL_INVALID_VALUE;
  if (platform_property(properties) != nullptr) {
    handle = platform_chosen_by(properties);
    if_invalid = CL_INVALID_PLATFORM;
  } else if (devices != nullptr && device_count != 0) {
    handle = devices[0];
    if_invalid = CL_INVALID_DEVICE;
  }
  const WatchedCall watched(handle, slot::clCreateContext);
  return call_by<slot::clCreateContext>(handle, if_invalid, properties, device_count, devices,
                                        notify, user_data, error);
}

cl_int CL_API_CALL unload_compiler() { return CL_SUCCESS; }

cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event* events) {
  if (count == 0 || events == nullptr) return CL_INVALID_VALUE;
  const Table* table = events[0] != nullptr ? direct_table(key_of(events[0])) : nullptr;
  if (table != nullptr && table->source[slot::clWaitForEvents] == SlotSource::native) {
    return function_in<slot::clWaitForEvents>(table->slots)(count, events);
  }
  return wait_by_general_path(count, events);
}

void* CL_API_CALL get_function(const char* name) {
  if (name == nullptr || is_for_loaders_only(name)) return nullptr;
  if (void* own = own_function_named(name)) return own;
  const Platform* platform = find_platform([&](const Platform& candidate) {
    return !candidate.suffix.empty() && std::string_view(name).ends_with(candidate.suffix);
  });
  return platform != nullptr ? platform->table->owner->get_function(name) : nullptr;
}

void* CL_API_CALL get_function_for_platform(cl_platform_id platform, const char* name) {
  if (name == nullptr || is_for_loaders_only(name)) return nullptr;
  if (void* own = own_function_named(name)) return own;
  if (platform == nullptr) platform = default_platform_id();
  return call_by<slot::clGetExtensionFunctionAddressForPlatform>(platform, CL_INVALID_PLATFORM,
                                                                 platform, name);
}

}  // namespace cleat
