#include "trace/causes.h"

#include <algorithm>

#include "trace/ask.h"
#include "trace/names.h"
#include "trace/objects.h"

namespace cleat::trace {
namespace {

using Sizes = std::vector<size_t>;

constinit std::atomic<bool> may_set_pointers_unseen{false};

// Null unless the program holds it. The driver may have refused the call without a look at it.
template <class Handle>
Handle held(uint64_t handle) {
  return find_object(handle) ? as_pointer<Handle>(handle) : nullptr;
}

std::string sizes_text(const Sizes& sizes) {
  Strings texts;
  for (const size_t size : sizes) texts.push_back(std::to_string(size));
  return join(texts, " x ");
}

std::string broken_work_group_limit(const Call& call, cl_int error, cl_kernel kernel,
                                    cl_device_id device) {
  const uint64_t dimensions = std::min<uint64_t>(call.arguments[2], 3);
  const Sizes global = items_at<size_t>(call.arguments[4], dimensions);
  const Sizes local = items_at<size_t>(call.arguments[5], dimensions);
  const auto of_kernel = [&](cl_uint name) {
    return ask<slot::clGetKernelWorkGroupInfo>(kernel, device, name);
  };
  const auto of_device = [&](cl_uint name) { return ask<slot::clGetDeviceInfo>(device, name); };

  const Sizes required = as_values<size_t>(of_kernel(CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
  Sizes given = local;
  given.resize(3, 1);
  if (required.size() == 3 && required[0] != 0 && given != required &&
      error == CL_INVALID_WORK_GROUP_SIZE) {
    return "the kernel's reqd_work_group_size is " + sizes_text(required);
  }
  const auto needed = as_value<cl_ulong>(of_kernel(CL_KERNEL_LOCAL_MEM_SIZE));
  const auto present = as_value<cl_ulong>(of_device(CL_DEVICE_LOCAL_MEM_SIZE));
  if (needed > present && present != 0) {
    return concat({"the kernel needs ", std::to_string(needed),
                   " bytes of local memory, and the device has ", std::to_string(present)});
  }
  const Sizes widths = as_values<size_t>(of_device(CL_DEVICE_MAX_WORK_ITEM_SIZES));
  uint64_t items = 1;
  for (size_t at = 0; at < local.size(); ++at) {
    items *= local[at];
    if (at < widths.size() && local[at] > widths[at]) {
      return "the device's largest local sizes are " + sizes_text(widths);
    }
  }
  const auto most = as_value<size_t>(of_kernel(CL_KERNEL_WORK_GROUP_SIZE));
  if (most != 0 && items > most) {
    return concat({"the work-group has ", std::to_string(items),
                   " items, and this kernel's limit on the device is ", std::to_string(most)});
  }
  for (size_t at = 0;
       at < std::min(local.size(), global.size()) && error == CL_INVALID_WORK_GROUP_SIZE; ++at) {
    if (local[at] != 0 && global[at] % local[at] != 0) {
      return concat({"the local size ", std::to_string(local[at]),
                     " does not divide the global size ", std::to_string(global[at])});
    }
  }
  return {};
}

std::string name_of_argument(cl_kernel kernel, cl_uint index) {
  const std::string name =
      as_text(ask<slot::clGetKernelArgInfo>(kernel, index, cl_uint{CL_KERNEL_ARG_NAME}));
  return concat(
      {"argument ", std::to_string(index), name.empty() ? "" : concat({" (", name, ")"})});
}

void add_unset_arguments(Strings& causes, cl_kernel kernel) {
  const std::vector<bool> set = find_object(as_word(kernel)).value_or(Object()).set_arguments;
  const auto count =
      as_value<cl_uint>(ask<slot::clGetKernelInfo>(kernel, cl_uint{CL_KERNEL_NUM_ARGS}));
  for (cl_uint index = 0; index < count; ++index) {
    if (index < set.size() && set[index]) continue;
    const auto space = as_value<cl_uint>(
        ask<slot::clGetKernelArgInfo>(kernel, index, cl_uint{CL_KERNEL_ARG_ADDRESS_QUALIFIER}));
    const bool is_unsure = may_set_pointers_unseen && space != CL_KERNEL_ARG_ADDRESS_PRIVATE &&
                           space != CL_KERNEL_ARG_ADDRESS_LOCAL;
    causes.push_back(concat(
        {name_of_argument(kernel, index), " was never set",
         is_unsure ? ", unless by an extension's function, which the trace cannot see" : ""}));
  }
}

std::string wrong_argument(const Call& call, cl_int error) {
  auto* kernel = held<cl_kernel>(call.arguments[0]);
  const auto index = static_cast<cl_uint>(call.arguments[1]);
  if (error == CL_INVALID_ARG_INDEX) {
    const auto count =
        as_values<cl_uint>(ask<slot::clGetKernelInfo>(kernel, cl_uint{CL_KERNEL_NUM_ARGS}));
    if (count.empty() || index < count[0]) return {};
    return concat({"arguments count from 0, and the kernel has ", std::to_string(count[0])});
  }
  if (error != CL_INVALID_ARG_SIZE || kernel == nullptr) return {};
  const auto of_argument = [&](cl_uint name) {
    return ask<slot::clGetKernelArgInfo>(kernel, index, name);
  };
  const auto space = as_value<cl_uint>(of_argument(CL_KERNEL_ARG_ADDRESS_QUALIFIER));
  const std::string type = as_text(of_argument(CL_KERNEL_ARG_TYPE_NAME));
  std::string cause = concat({std::to_string(call.arguments[2]), " bytes is the wrong size for ",
                              name_of_argument(kernel, index)});
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL || space == CL_KERNEL_ARG_ADDRESS_CONSTANT) {
    return concat({cause, ", which takes sizeof(cl_mem)"});
  }
  return type.empty() ? cause : concat({cause, ", whose type is ", type});
}

std::string kernels_of(cl_program program) {
  const std::string names =
      as_text(ask<slot::clGetProgramInfo>(program, cl_uint{CL_PROGRAM_KERNEL_NAMES}));
  return names.empty()
             ? ""
             : "the program has only these kernels: " + join(split_list(names, ';'), ", ");
}

std::string too_large(uint64_t size, const Devices& devices) {
  cl_ulong most = 0;
  for (auto* device : devices) {
    most = std::max(most, as_value<cl_ulong>(ask<slot::clGetDeviceInfo>(
                              device, cl_uint{CL_DEVICE_MAX_MEM_ALLOC_SIZE})));
  }
  return most != 0 && size > most
             ? concat({"the largest allocation is ", std::to_string(most), " bytes"})
             : "";
}

std::string beyond_buffer(uint64_t buffer, uint64_t offset, uint64_t size) {
  const auto length =
      as_value<size_t>(ask<slot::clGetMemObjectInfo>(held<cl_mem>(buffer), cl_uint{CL_MEM_SIZE}));
  if (length == 0 || (offset <= length && size <= length - offset)) return {};
  return concat({std::to_string(size), " bytes from offset ", std::to_string(offset),
                 " go beyond the buffer ", hex_text(buffer), ", which has ",
                 std::to_string(length)});
}

Strings sizes_at_fault(const Call& call, const Devices& devices) {
  const auto& words = call.arguments;
  switch (call.slot) {
    case slot::clCreateBuffer:
    case slot::clSVMAlloc:
      return {too_large(words[2], devices)};
    case slot::clCreateBufferWithProperties:
      return {too_large(words[3], devices)};
    case slot::clEnqueueReadBuffer:
    case slot::clEnqueueWriteBuffer:
      return {beyond_buffer(words[1], words[3], words[4])};
    case slot::clEnqueueMapBuffer:
    case slot::clEnqueueFillBuffer:
      return {beyond_buffer(words[1], words[4], words[5])};
    case slot::clEnqueueCopyBuffer:
      return {beyond_buffer(words[1], words[3], words[5]),
              beyond_buffer(words[2], words[4], words[5])};
    case slot::clCreateSubBuffer:
      for (const auto& region : items_at<cl_buffer_region>(words[3], 1)) {
        return {beyond_buffer(words[0], region.origin, region.size)};
      }
      return {};
    default:
      return {};
  }
}

std::string from_another_context(const Call& call) {
  const Strings types = parameter_types(call.slot);
  std::vector<std::pair<std::string, uint64_t>> handles;
  for (size_t at = 0; at < types.size(); ++at) {
    handles.emplace_back(types[at], call.arguments[at]);
    if (types[at] != "const cl_event*") continue;
    for (const auto event : items_at<uintptr_t>(call.arguments[at], call.arguments[at - 1])) {
      handles.emplace_back("cl_event", event);
    }
  }
  if (call.slot == slot::clSetKernelArg && call.arguments[2] == sizeof(void*)) {
    for (const auto value : items_at<uintptr_t>(call.arguments[3], 1)) {
      if (find_object(value).value_or(Object()).is_memory) handles.emplace_back("cl_mem", value);
    }
  }
  std::string first;
  cl_context expected = nullptr;
  for (const auto& [type, handle] : handles) {
    // The driver may have refused the call without a look at this handle.
    auto* context = find_object(handle) ? context_of(type, handle) : nullptr;
    if (context == nullptr) continue;
    const std::string name = concat({"the ", type, " ", hex_text(handle)});
    if (expected != nullptr && context != expected) {
      return concat({name, " belongs to another context than ", first});
    }
    if (expected == nullptr) first = name;
    expected = context;
  }
  return {};
}

}  // namespace

void note_extension_function(const char* name) {
  // Such as clSetKernelArgMemPointerINTEL.
  if (name != nullptr && std::string_view(name).starts_with("clSetKernelArg")) {
    may_set_pointers_unseen = true;
  }
}

Strings causes_of(const Call& call, cl_int error, const Devices& devices) {
  Strings causes = sizes_at_fault(call, devices);
  causes.push_back(from_another_context(call));
  if (call.slot == slot::clSetKernelArg) causes.push_back(wrong_argument(call, error));
  if (call.slot == slot::clCreateKernel && error == CL_INVALID_KERNEL_NAME) {
    causes.push_back(kernels_of(held<cl_program>(call.arguments[0])));
  }
  if (auto* kernel = is_launch(call.slot) && error != CL_INVALID_KERNEL
                         ? held<cl_kernel>(call.arguments[1])
                         : nullptr) {
    if (error == CL_INVALID_KERNEL_ARGS) {
      add_unset_arguments(causes, kernel);
    } else if (call.slot == slot::clEnqueueNDRangeKernel && devices.size() == 1 &&
               error != CL_INVALID_CONTEXT) {
      causes.push_back(broken_work_group_limit(call, error, kernel, devices[0]));
    }
  }
  std::erase(causes, "");
  return causes;
}

}  // namespace cleat::trace
