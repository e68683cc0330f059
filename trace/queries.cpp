#include "trace/queries.h"

#include <algorithm>

#include "trace/causes.h"

namespace cleat::trace {
namespace {

std::string platform_name(cl_platform_id platform) {
  return as_text(ask<slot::clGetPlatformInfo>(platform, cl_uint{CL_PLATFORM_NAME}));
}

Strings device_names(const Devices& devices) {
  Strings names;
  for (auto* device : devices) {
    const auto about = [&](cl_device_info name) {
      return ask<slot::clGetDeviceInfo>(device, name);
    };
    const std::string name = as_text(about(CL_DEVICE_NAME));
    const std::string platform = platform_name(as_value<cl_platform_id>(about(CL_DEVICE_PLATFORM)));
    if (name.empty()) continue;
    names.push_back(platform.empty() ? name : concat({name, " [", platform, "]"}));
  }
  return names;
}

Devices devices_of_context(cl_context context) {
  return as_values<cl_device_id>(ask<slot::clGetContextInfo>(context, cl_uint{CL_CONTEXT_DEVICES}));
}

Devices devices_of_queue(cl_command_queue queue) {
  return as_values<cl_device_id>(ask<slot::clGetCommandQueueInfo>(queue, cl_uint{CL_QUEUE_DEVICE}));
}

Devices devices_of_program(cl_program program) {
  return as_values<cl_device_id>(ask<slot::clGetProgramInfo>(program, cl_uint{CL_PROGRAM_DEVICES}));
}

Devices devices_of_event(uint64_t event) {
  auto* queue = as_value<cl_command_queue>(
      ask<slot::clGetEventInfo>(as_pointer<cl_event>(event), cl_uint{CL_EVENT_COMMAND_QUEUE}));
  return queue != nullptr ? devices_of_queue(queue)
                          : devices_of_context(context_of("cl_event", event));
}

// A driver looks at a call's first handle before anything else, and has an error for refusing it.
Devices devices_of_first_handle(std::string_view type, uint64_t handle, cl_int error) {
  const auto is_good = [&](std::string_view kind, cl_int refusal) {
    return type == kind && error != refusal;
  };
  if (is_good("cl_device_id", CL_INVALID_DEVICE)) return {as_pointer<cl_device_id>(handle)};
  if (is_good("cl_context", CL_INVALID_CONTEXT)) {
    return devices_of_context(as_pointer<cl_context>(handle));
  }
  if (is_good("cl_command_queue", CL_INVALID_COMMAND_QUEUE)) {
    return devices_of_queue(as_pointer<cl_command_queue>(handle));
  }
  if (is_good("cl_program", CL_INVALID_PROGRAM)) {
    return devices_of_program(as_pointer<cl_program>(handle));
  }
  if (is_good("cl_mem", CL_INVALID_MEM_OBJECT) || is_good("cl_kernel", CL_INVALID_KERNEL) ||
      is_good("cl_sampler", CL_INVALID_SAMPLER)) {
    return devices_of_context(context_of(type, handle));
  }
  return is_good("cl_event", CL_INVALID_EVENT) ? devices_of_event(handle) : Devices();
}

Devices devices_among_arguments(const Call& call) {
  const Strings types = parameter_types(call.slot);
  for (size_t at = 1; at < types.size(); ++at) {
    if (types[at] == "cl_device_id") return {as_pointer<cl_device_id>(call.arguments[at])};
    if (types[at] == "const cl_device_id*") {
      return items_at<cl_device_id>(call.arguments[at], call.arguments[at - 1]);
    }
  }
  return {};
}

bool is_among(cl_int error, std::initializer_list<cl_int> errors) {
  return std::find(errors.begin(), errors.end(), error) != errors.end();
}

Devices devices_of_failure(const Call& call, std::string_view first_type, cl_int error) {
  if (call.slot == slot::clCreateContext) {
    const bool unread = is_among(
        error, {CL_INVALID_DEVICE, CL_INVALID_VALUE, CL_INVALID_PLATFORM, CL_INVALID_PROPERTY});
    return unread ? Devices() : devices_among_arguments(call);
  }
  if (call.slot == slot::clWaitForEvents) {
    const auto first = items_at<uintptr_t>(call.arguments[1], 1);
    const bool unread = first.empty() || is_among(error, {CL_INVALID_VALUE, CL_INVALID_EVENT});
    return unread ? Devices() : devices_of_event(first[0]);
  }
  const Devices all = devices_of_first_handle(first_type, call.arguments[0], error);
  Devices named = devices_among_arguments(call);
  std::erase_if(named, [&](cl_device_id device) {
    return std::find(all.begin(), all.end(), device) == all.end();
  });
  return named.empty() ? all : named;
}

cl_kernel kernel_of_failure(const Call& call, std::string_view first_type, cl_int error) {
  if (first_type == "cl_kernel" && error != CL_INVALID_KERNEL) {
    return as_pointer<cl_kernel>(call.arguments[0]);
  }
  // No driver can give these without having looked at the kernel.
  const bool was_read =
      (call.slot == slot::clEnqueueNDRangeKernel || call.slot == slot::clEnqueueTask) &&
      is_among(error,
               {CL_INVALID_KERNEL_ARGS, CL_INVALID_PROGRAM_EXECUTABLE, CL_INVALID_WORK_GROUP_SIZE,
                CL_INVALID_WORK_ITEM_SIZE, CL_OUT_OF_RESOURCES, CL_MEM_OBJECT_ALLOCATION_FAILURE});
  return was_read ? as_pointer<cl_kernel>(call.arguments[1]) : nullptr;
}

Strings log_of(cl_program program, const Devices& devices) {
  Strings logs;
  for (auto* device : devices) {
    const std::string log =
        as_text(ask<slot::clGetProgramBuildInfo>(program, device, cl_uint{CL_PROGRAM_BUILD_LOG}));
    if (!log.empty()) add_once(logs, log);
  }
  return split_list(replace_all(replace_all(join(logs, "\n"), "\r\n", "\n"), "\t", " "), '\n');
}

}  // namespace

Circumstances circumstances_of(const Call& call, cl_int error, void* made) {
  if (call.arguments.empty()) return {};
  const std::string type = parameter_types(call.slot).front();
  if (type == "cl_platform_id") {
    if (error == CL_INVALID_PLATFORM) return {};
    return {platform_name(as_pointer<cl_platform_id>(call.arguments[0])), {}, {}};
  }
  const Devices devices = devices_of_failure(call, type, error);
  Circumstances found{join(device_names(devices), ", "), {}, {}};
  found.kernel = as_text(ask<slot::clGetKernelInfo>(kernel_of_failure(call, type, error),
                                                    cl_uint{CL_KERNEL_FUNCTION_NAME}));
  found.causes = causes_of(call, error, devices);
  if (is_build(call.slot)) {
    void* program = call.slot == slot::clLinkProgram ? made : as_pointer<void*>(call.arguments[0]);
    found.log = log_of(static_cast<cl_program>(program), devices);
  }
  return found;
}

std::optional<Circumstances> failed_build_of(cl_program program) {
  Devices devices = devices_of_program(program);
  std::erase_if(devices, [&](cl_device_id device) {
    cl_build_status status = CL_BUILD_NONE;
    below<slot::clGetProgramBuildInfo>()(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status,
                                         &status, nullptr);
    return status != CL_BUILD_ERROR;
  });
  if (devices.empty()) return std::nullopt;
  return Circumstances{join(device_names(devices), ", "), {}, log_of(program, devices)};
}

Strings describe_platforms() {
  std::array<cl_platform_id, 64> platforms{};
  cl_uint count = 0;
  below<slot::clGetPlatformIDs>()(static_cast<cl_uint>(platforms.size()), platforms.data(), &count);
  Strings lines;
  for (size_t at = 0; at < std::min<size_t>(count, platforms.size()); ++at) {
    lines.push_back(concat(
        {"platform ", platform_name(platforms[at]), ": ",
         as_text(ask<slot::clGetPlatformInfo>(platforms[at], cl_uint{CL_PLATFORM_VERSION}))}));
  }
  return lines;
}

std::string describe_device(cl_device_id device) {
  return concat({"device ", join(device_names({device}), ""), ": driver ",
                 as_text(ask<slot::clGetDeviceInfo>(device, cl_uint{CL_DRIVER_VERSION}))});
}

Strings devices_used_by(const Call& call, void* made) {
  if (call.slot == slot::clCreateContextFromType) {
    return device_names(devices_of_context(static_cast<cl_context>(made)));
  }
  // A driver with one device may succeed without a look at these.
  Devices devices = devices_among_arguments(call);
  std::erase_if(devices,
                [](cl_device_id device) { return items_at<char>(as_word(device), 1).empty(); });
  return device_names(devices);
}

}  // namespace cleat::trace
