#include "guard/child/test_kernel.h"

#include <algorithm>
#include <array>

#include "os/files.h"
#include "os/process.h"

namespace cleat {
namespace {

// Never the same twice, or the driver's kernel cache would answer for its compiler. The number is
// in the code, since a cache may ignore comments; no work-item has it.
std::string new_kernel_source() {
  const std::string number = digest(decimal(os::process_id()) + std::to_string(os::file_clock()));
  return concat({"__kernel void cleat_check(__global uint* data) { uint i = get_global_id(0);",
                 " data[i] = i == 0x8", number.substr(9, 7), "u ? 0x", number.substr(16, 8),
                 "u : data[i] * 3u + i; }"});
}

constexpr cl_uint input_at(cl_uint index) { return 0x9E3779B1U * (index + 1); }

// Makes OpenCL 1.0 calls until one fails, and skips those after it.
class Calls {
 public:
  explicit Calls(Announce announce) : announce_(announce) {}
  const Finding& fault() const { return fault_; }
  // The device is busy or full, or its driver lacks a call that other programs need not make.
  bool has_excuse() const { return has_excuse_; }

  template <size_t Slot, class... Arguments>
  void run(const void* by, Arguments... arguments) {
    if (const Table* table = begin(Slot, by)) {
      end(Slot, function_in<Slot>(table->slots)(arguments...));
    }
  }

  template <size_t Slot, class... Arguments>
  auto create(const void* by, Arguments... arguments) {
    cl_int code = CL_SUCCESS;
    const Table* table = begin(Slot, by);
    auto* object =
        table != nullptr ? function_in<Slot>(table->slots)(arguments..., &code) : nullptr;
    end(Slot, code);
    return object;
  }

 private:
  const Table* begin(size_t index, const void* handle) {
    if (fault_) return nullptr;
    announce_(name_of[index]);
    const Table* table = table_for(handle, index);
    if (table != nullptr && table->source[index] != SlotSource::missing) return table;
    end(index, table != nullptr ? CL_INVALID_OPERATION : CL_INVALID_VALUE);
    has_excuse_ = table != nullptr;
    return nullptr;
  }

  void end(size_t index, cl_int code) {
    constexpr std::array if_busy = {CL_DEVICE_NOT_AVAILABLE, CL_MEM_OBJECT_ALLOCATION_FAILURE,
                                    CL_OUT_OF_RESOURCES, CL_OUT_OF_HOST_MEMORY};
    if (code == CL_SUCCESS) return;
    const bool is_busy = std::ranges::count(if_busy, code) != 0;
    fault_ = make_finding(is_busy ? Cause::device_busy : Cause::call_failed,
                          {name_of[index], decimal(code)});
    has_excuse_ = is_busy || code == CL_COMPILER_NOT_AVAILABLE;
  }

  Announce announce_;
  Finding fault_;
  bool has_excuse_ = false;
};

// The first errors are the ones that matter. This is not announced: it is part of the build.
Finding with_build_log(const Finding& fault, cl_program program, cl_device_id device) {
  constexpr size_t largest_log = size_t{16} << 20;
  constexpr size_t log_kept = 4096;
  const Table* table = table_for(program, slot::clGetProgramBuildInfo);
  if (table == nullptr) return fault;
  const auto ask = function_in<slot::clGetProgramBuildInfo>(table->slots);
  size_t size = 0;
  if (ask(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &size) != CL_SUCCESS ||
      size > largest_log) {
    return fault;
  }
  std::string bytes(size, '\0');
  ask(program, device, CL_PROGRAM_BUILD_LOG, size, bytes.data(), nullptr);
  const std::string_view text = trim(bytes.c_str()).substr(0, log_kept);
  return text.empty() ? fault : cause::build_failed{.code = fault.facts[1], .log = text};
}

// As an FPGA's or a custom device need not.
bool builds_from_source(cl_device_id device) {
  const Table* table = table_for(device, slot::clGetDeviceInfo);
  if (table == nullptr) return true;
  const auto ask = function_in<slot::clGetDeviceInfo>(table->slots);
  cl_device_type type = 0;
  cl_bool has_compiler = CL_TRUE;
  ask(device, CL_DEVICE_TYPE, sizeof type, &type, nullptr);
  ask(device, CL_DEVICE_COMPILER_AVAILABLE, sizeof has_compiler, &has_compiler, nullptr);
  return (type & CL_DEVICE_TYPE_CUSTOM) == 0 && has_compiler != CL_FALSE;
}

Finding fault_in_kernel(Calls& calls, cl_platform_id platform, cl_device_id device,
                        bool newer_queue_call) {
  std::array<cl_uint, 64> data{};
  for (cl_uint index = 0; index < data.size(); ++index) data[index] = input_at(index);
  const std::array<cl_context_properties, 3> properties = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
  const std::string text = new_kernel_source();
  const char* source = text.c_str();
  const size_t items = data.size();

  auto* context = calls.create<slot::clCreateContext>(platform, properties.data(), 1U, &device,
                                                      nullptr, nullptr);
  auto* program =
      calls.create<slot::clCreateProgramWithSource>(context, context, 1U, &source, nullptr);
  if (calls.fault()) return calls.fault();
  calls.run<slot::clBuildProgram>(program, program, 1U, &device, "", nullptr, nullptr);
  if (calls.fault()) return with_build_log(calls.fault(), program, device);
  auto* kernel = calls.create<slot::clCreateKernel>(program, program, "cleat_check");
  auto* queue = newer_queue_call ? calls.create<slot::clCreateCommandQueueWithProperties>(
                                       context, context, device, nullptr)
                                 : calls.create<slot::clCreateCommandQueue>(
                                       context, context, device, cl_command_queue_properties{0});
  auto* buffer = calls.create<slot::clCreateBuffer>(
      context, context, cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR}, sizeof data,
      data.data());
  calls.run<slot::clSetKernelArg>(kernel, kernel, 0U, sizeof(void*), &buffer);
  calls.run<slot::clEnqueueNDRangeKernel>(queue, queue, kernel, 1U, nullptr, &items, nullptr, 0U,
                                          nullptr, nullptr);
  calls.run<slot::clEnqueueReadBuffer>(queue, queue, buffer, cl_bool{CL_TRUE}, size_t{0},
                                       sizeof data, data.data(), 0U, nullptr, nullptr);
  if (calls.fault()) return calls.fault();

  for (cl_uint index = 0; index < data.size(); ++index) {
    const cl_uint expected = input_at(index) * 3 + index;
    if (data[index] != expected) {
      return cause::wrong_result{.found = decimal(data[index]), .wanted = decimal(expected)};
    }
  }
  return {};
}

}  // namespace

KernelResult run_test_kernel(cl_platform_id platform, cl_device_id device, bool newer_queue_call,
                             Announce announce) {
  Calls calls(announce);
  const Finding fault = fault_in_kernel(calls, platform, device, newer_queue_call);
  return {fault, calls.fault() && (calls.has_excuse() || !builds_from_source(device))};
}

}  // namespace cleat
