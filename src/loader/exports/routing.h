// How a call gets from an entry point to a driver.
//
//   enter    the hot path: the handle has the table in use, so jump through it
//   look_up  it has another that has been used
//   route    everything else, after the layers if there are any
#pragma once

#include <array>
#include <atomic>

#include "loader/api/api.h"
#include "loader/dispatch/handles.h"
#include "loader/dispatch/layer_chain.h"
#include "loader/dispatch/routes.h"
#include "loader/dispatch/table.h"

namespace cleat {

// The hot path's copy of a table. For each kind of handle, the first one used after start-up fills
// in that kind's slots and then its key, for good. With layers, nothing is ever filled in.
struct TableInUse {
  std::array<std::atomic<const void*>, handle_kinds> keys;
  Slots slots;
};
CLEAT_HIDDEN extern TableInUse table_in_use;

// The other tables that calls have used, each in the one place that its key hashes to. As above,
// nothing is filled in with layers.
CLEAT_HIDDEN extern std::array<std::atomic<const Table*>, 256> direct_tables;

CLEAT_ALWAYS_INLINE const Table* direct_table(const void* key) {
  const Table* table = direct_tables[hash_of(key)].load(std::memory_order_acquire);
  return table != nullptr && table->key == key ? table : nullptr;
}

struct Destination {
  void* function;
  cl_int error;  // if there is no function
};
// For a call with a leading handle. Also fills empty entries in the two caches above.
Destination destination_of(const void* handle, size_t slot);
// Before a call that may be the program's first. `handle` is the one that it carries, or null.
void start_up_for(const void* handle);
// The handle that a call with these arguments carries, or null.
cl_platform_id platform_in(const cl_context_properties* properties);
const void* platform_or_device_in(const cl_context_properties* properties, cl_uint device_count,
                                  const cl_device_id* devices);
// Starts the loader. Null if there is no such platform.
cl_platform_id default_platform_id();
// For a call that leads to no driver. It is not the handle's fault if start-up ran out of memory.
cl_int error_without_driver(cl_int if_invalid);

// Calls that are not dispatched on their first argument, or not on it alone.
cl_int CL_API_CALL get_platform_ids(cl_uint capacity, cl_platform_id* platforms, cl_uint* count);
cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                  cl_device_id* devices, cl_uint* count);
cl_context CL_API_CALL create_context(const cl_context_properties* properties, cl_uint device_count,
                                      const cl_device_id* devices, ContextErrorCallback notify,
                                      void* user_data, cl_int* error);
cl_context CL_API_CALL create_context_from_type(const cl_context_properties* properties,
                                                cl_device_type type, ContextErrorCallback notify,
                                                void* user_data, cl_int* error);
cl_int CL_API_CALL get_gl_context_info(const cl_context_properties* properties,
                                       cl_gl_context_info name, size_t size, void* value,
                                       size_t* size_ret);
cl_int CL_API_CALL devices_for_d3d10(cl_platform_id platform, cl_uint source, void* object,
                                     cl_uint set, cl_uint capacity, cl_device_id* devices,
                                     cl_uint* count);
cl_int CL_API_CALL devices_for_d3d11(cl_platform_id platform, cl_uint source, void* object,
                                     cl_uint set, cl_uint capacity, cl_device_id* devices,
                                     cl_uint* count);
cl_int CL_API_CALL devices_for_dx9(cl_platform_id platform, cl_uint adapter_count, cl_uint* types,
                                   void* adapters, cl_uint set, cl_uint capacity,
                                   cl_device_id* devices, cl_uint* count);
cl_int CL_API_CALL unload_compiler();
cl_int CL_API_CALL wait_for_events(cl_uint count, const cl_event* events);
void* CL_API_CALL get_function(const char* name);
void* CL_API_CALL get_function_for_platform(cl_platform_id platform, const char* name);

// cl_loader_info
cl_int CL_API_CALL get_loader_info(cl_uint name, size_t size, void* value, size_t* size_ret);

// The functions of cleat.h, and the other extension functions that the loader answers for itself.
void* own_function_named(std::string_view name);

template <size_t Slot>
inline constexpr auto special_call = nullptr;
template <>
inline constexpr auto special_call<slot::clGetPlatformIDs> = &get_platform_ids;
template <>
inline constexpr auto special_call<slot::clGetDeviceIDs> = &get_device_ids;
template <>
inline constexpr auto special_call<slot::clCreateContext> = &create_context;
template <>
inline constexpr auto special_call<slot::clCreateContextFromType> = &create_context_from_type;
template <>
inline constexpr auto special_call<slot::clGetGLContextInfoKHR> = &get_gl_context_info;
template <>
inline constexpr auto special_call<slot::clGetDeviceIDsFromD3D10KHR> = &devices_for_d3d10;
template <>
inline constexpr auto special_call<slot::clGetDeviceIDsFromD3D11KHR> = &devices_for_d3d11;
template <>
inline constexpr auto special_call<slot::clGetDeviceIDsFromDX9MediaAdapterKHR> = &devices_for_dx9;
template <>
inline constexpr auto special_call<slot::clUnloadCompiler> = &unload_compiler;
template <>
inline constexpr auto special_call<slot::clWaitForEvents> = &wait_for_events;
template <>
inline constexpr auto special_call<slot::clGetExtensionFunctionAddress> = &get_function;
template <>
inline constexpr auto special_call<slot::clGetExtensionFunctionAddressForPlatform> =
    &get_function_for_platform;

}  // namespace cleat
