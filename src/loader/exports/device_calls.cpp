// The calls that give a program its devices, which must keep to the user's choice.
//
// Handles are never wrapped, so a driver does not know that one of its devices is hidden. Each call
// that can list devices therefore asks the driver for all of them, and passes on only the chosen
// ones, in the chosen order. Where the user has chosen nothing, the call goes straight to the
// driver.
#include <algorithm>

#include "loader/exports/special_calls.h"
#include "loader/exports/watched_call.h"
#include "loader/start_up.h"

namespace cleat {
namespace {

using Devices = std::vector<cl_device_id>;

// Null if the driver's own list stands.
const ChosenDevices* choice_for(cl_platform_id platform) {
  const StartUp* start = start_up_so_far();
  const auto* entry = start != nullptr ? start->loading.platforms.find(platform) : nullptr;
  return entry != nullptr && entry->chosen ? &*entry->chosen : nullptr;
}

// The default device is the first one chosen, whatever the driver takes for it.
Devices chosen_of_type(const ChosenDevices& chosen, cl_device_type type, const Devices& answer) {
  const bool means_all = (type & CL_DEVICE_TYPE_ALL) == CL_DEVICE_TYPE_ALL;
  const bool wants_default = !means_all && (type & CL_DEVICE_TYPE_DEFAULT) != 0;
  Devices devices;
  for (const auto& device : chosen) {
    const bool has_type = (device.type & type & ~cl_device_type{CL_DEVICE_TYPE_DEFAULT}) != 0;
    if (wants_default ? &device == chosen.data() || has_type
                      : std::ranges::count(answer, device.id) != 0) {
      devices.push_back(device.id);
    }
  }
  return devices;
}

Devices chosen_among(const ChosenDevices& chosen, const Devices& answer) {
  return chosen_of_type(chosen, CL_DEVICE_TYPE_ALL, answer);
}

// `ask` takes the last three arguments of clGetDeviceIDs.
using AskForDevices = std::function<cl_int(cl_uint, cl_device_id*, cl_uint*)>;

cl_int whole_answer(const AskForDevices& ask, Devices& devices) {
  cl_uint count = 0;
  const cl_int code = ask(0, nullptr, &count);
  devices.resize(code == CL_SUCCESS ? count : 0);
  return devices.empty() ? code : ask(count, devices.data(), nullptr);
}

bool is_refusal(cl_int code) { return code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND; }

// The driver judges the arguments, and Cleat only takes devices out of its answer.
template <class Ask>
cl_int ask_and_filter(cl_platform_id platform, cl_device_type type, Ask ask, cl_uint capacity,
                      cl_device_id* devices, cl_uint* count) {
  const ChosenDevices* chosen = choice_for(platform);
  if (chosen == nullptr) return ask(capacity, devices, count);
  // With no room, or no list, it can write no device.
  if (capacity == 0 ? devices != nullptr || count == nullptr : devices == nullptr) {
    if (const cl_int code = ask(capacity, devices, count); is_refusal(code)) return code;
  }
  return unless_out_of_memory([&] {
    Devices answer;
    if (const cl_int code = whole_answer(ask, answer); is_refusal(code)) return code;
    return answer_with_devices(chosen_of_type(*chosen, type, answer), capacity, devices, count);
  });
}

// The Direct3D queries. `middle` are the arguments between the platform and the list.
template <size_t Slot, class... Middle>
cl_int devices_for_sharing(cl_platform_id platform, cl_uint capacity, cl_device_id* devices,
                           cl_uint* count, Middle... middle) {
  if (platform == nullptr) platform = default_platform_id();
  const auto ask = [&](cl_uint room, cl_device_id* list, cl_uint* total) {
    return call_by<Slot>(platform, CL_INVALID_PLATFORM, platform, middle..., room, list, total);
  };
  return ask_and_filter(platform, CL_DEVICE_TYPE_ALL, ask, capacity, devices, count);
}

cl_context context_from_driver(cl_platform_id platform, const cl_context_properties* properties,
                               cl_device_type type, ContextErrorCallback notify, void* user_data,
                               cl_int* error) {
  const auto create = [&](const cl_context_properties* list, cl_int* code) {
    return call_by<slot::clCreateContextFromType>(platform, CL_INVALID_PLATFORM, list, type, notify,
                                                  user_data, code);
  };
  const WatchedCall watched(platform, slot::clCreateContextFromType);
  if (properties != nullptr || platform == nullptr) return create(properties, error);

  // The driver gets the arguments as they are, unless it cannot tell which platform is meant.
  const Platform* listed = listed_platform(platform);
  if (listed == nullptr || !listed->has_siblings) {
    cl_int code = CL_SUCCESS;
    cl_context context = create(nullptr, &code);
    if (error != nullptr) *error = code;
    if (code != CL_INVALID_PLATFORM) return context;
  }
  const std::array<cl_context_properties, 3> naming_it = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  return create(naming_it.data(), error);
}

}  // namespace

cl_int CL_API_CALL get_device_ids(cl_platform_id platform, cl_device_type type, cl_uint capacity,
                                  cl_device_id* devices, cl_uint* count) {
  if (platform == nullptr) platform = default_platform_id();
  const auto ask = [&](cl_uint room, cl_device_id* list, cl_uint* total) {
    return call_by<slot::clGetDeviceIDs>(platform, CL_INVALID_PLATFORM, platform, type, room, list,
                                         total);
  };
  // Most drivers do most of their loading in this call.
  const WatchedCall watched(platform, slot::clGetDeviceIDs);
  return ask_and_filter(platform, type, ask, capacity, devices, count);
}

cl_context CL_API_CALL create_context_from_type(const cl_context_properties* properties,
                                                cl_device_type type, ContextErrorCallback notify,
                                                void* user_data, cl_int* error) {
  cl_platform_id platform = platform_chosen_by(properties);
  const ChosenDevices* chosen = choice_for(platform);
  if (chosen == nullptr) {
    return context_from_driver(platform, properties, type, notify, user_data, error);
  }

  Devices wanted;
  Devices drivers_own;
  const cl_int code = unless_out_of_memory([&] {
    const cl_int judged = whole_answer(
        [&](cl_uint room, cl_device_id* list, cl_uint* total) {
          return call_by<slot::clGetDeviceIDs>(platform, CL_INVALID_PLATFORM, platform, type, room,
                                               list, total);
        },
        drivers_own);
    if (is_refusal(judged)) return judged;
    wanted = chosen_of_type(*chosen, type, drivers_own);
    return wanted.empty() ? CL_DEVICE_NOT_FOUND : CL_SUCCESS;
  });
  if (code != CL_SUCCESS) return fail_with<cl_context>(code, error);
  // The driver may know better, say which of them can share with a GL context.
  if (wanted == drivers_own) {
    return context_from_driver(platform, properties, type, notify, user_data, error);
  }
  const std::array<cl_context_properties, 3> naming_it = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  return create_context(properties != nullptr ? properties : naming_it.data(),
                        static_cast<cl_uint>(wanted.size()), wanted.data(), notify, user_data,
                        error);
}

cl_int CL_API_CALL get_gl_context_info(const cl_context_properties* properties,
                                       cl_gl_context_info name, size_t size, void* value,
                                       size_t* size_ret) {
  cl_platform_id platform = platform_chosen_by(properties);
  const auto ask = [&](size_t room, void* answer, size_t* needed) {
    return call_by<slot::clGetGLContextInfoKHR>(platform, CL_INVALID_PLATFORM, properties, name,
                                                room, answer, needed);
  };
  const ChosenDevices* chosen = choice_for(platform);
  if (chosen == nullptr ||
      (name != CL_CURRENT_DEVICE_FOR_GL_CONTEXT_KHR && name != CL_DEVICES_FOR_GL_CONTEXT_KHR)) {
    return ask(size, value, size_ret);
  }
  return unless_out_of_memory([&] {
    size_t bytes = 0;
    if (const cl_int code = ask(0, nullptr, &bytes)) return code;
    Devices answer(bytes / sizeof(void*));
    if (const cl_int code = answer.empty() ? CL_SUCCESS : ask(bytes, answer.data(), nullptr)) {
      return code;
    }
    answer = chosen_among(*chosen, answer);
    return answer_with_bytes(
        {reinterpret_cast<const char*>(answer.data()), answer.size() * sizeof(void*)}, size, value,
        size_ret);
  });
}

cl_int CL_API_CALL devices_for_d3d10(cl_platform_id platform, cl_uint source, void* object,
                                     cl_uint set, cl_uint capacity, cl_device_id* devices,
                                     cl_uint* count) {
  return devices_for_sharing<slot::clGetDeviceIDsFromD3D10KHR>(platform, capacity, devices, count,
                                                               source, object, set);
}

cl_int CL_API_CALL devices_for_d3d11(cl_platform_id platform, cl_uint source, void* object,
                                     cl_uint set, cl_uint capacity, cl_device_id* devices,
                                     cl_uint* count) {
  return devices_for_sharing<slot::clGetDeviceIDsFromD3D11KHR>(platform, capacity, devices, count,
                                                               source, object, set);
}

cl_int CL_API_CALL devices_for_dx9(cl_platform_id platform, cl_uint adapter_count, cl_uint* types,
                                   void* adapters, cl_uint set, cl_uint capacity,
                                   cl_device_id* devices, cl_uint* count) {
  return devices_for_sharing<slot::clGetDeviceIDsFromDX9MediaAdapterKHR>(
      platform, capacity, devices, count, adapter_count, types, adapters, set);
}

}  // namespace cleat
