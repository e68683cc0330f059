// What the test clients share. Like a C program, a client brings no libstdc++ into its process.
#pragma once

#include <array>
#include <cstdio>
#include <string>
#include <vector>

#include "loader/api/api.h"

#include "cleat/cleat.h"

namespace client {

// In one write, since several clients may share a pipe.
inline void say(const std::string& line) { std::fputs((line + "\n").c_str(), stdout); }

// Loads no driver.
inline void prove_cleat() {
  if (clGetExtensionFunctionAddress("clGetLoaderReportCLEAT") != nullptr) say("answered by Cleat");
}

inline std::vector<cl_platform_id> platforms() {
  std::vector<cl_platform_id> ids(2048);
  cl_uint count = 0;
  clGetPlatformIDs(static_cast<cl_uint>(ids.size()), ids.data(), &count);
  ids.resize(count);
  return ids;
}

inline std::string name_of(cl_platform_id platform) {
  std::array<char, 512> name{};
  const cl_int code =
      clGetPlatformInfo(platform, CL_PLATFORM_NAME, name.size(), name.data(), nullptr);
  return code == CL_SUCCESS ? name.data() : "error " + std::to_string(code);
}

inline void list_platforms() {
  for (auto* platform : platforms()) say("platform " + name_of(platform));
}

inline std::string name_of(cl_device_id device) {
  std::array<char, 512> name{};
  clGetDeviceInfo(device, CL_DEVICE_NAME, name.size(), name.data(), nullptr);
  return name.data();
}

inline std::vector<cl_device_id> devices_of(cl_platform_id platform) {
  cl_uint count = 0;
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  std::vector<cl_device_id> devices(count);
  if (count != 0) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
  return devices;
}

inline void list_devices() {
  for (auto* platform : platforms()) {
    for (auto* device : devices_of(platform)) say("device " + name_of(device));
  }
}

// One object of each kind. They are null from the first that could not be made.
struct Objects {
  explicit Objects(cl_platform_id chosen, cl_device_id its_device = nullptr)
      : platform(chosen), device(its_device) {
    const char* source =
        "__kernel void k(__global uint* d) { uint i = get_global_id(0); d[i] = d[i] * 3u + i; }";
    for (cl_uint index = 0; index < data.size(); ++index) data[index] = index;
    if (device == nullptr) clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
    const std::array<cl_context_properties, 3> properties = {
        CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(platform), 0};
    if (device != nullptr) {
      context = clCreateContext(properties.data(), 1, &device, nullptr, nullptr, nullptr);
    }
    queue = clCreateCommandQueueWithProperties(context, device, nullptr, nullptr);
    if (queue == nullptr) queue = clCreateCommandQueue(context, device, 0, nullptr);
    mem = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof data, data.data(), nullptr);
    program = clCreateProgramWithSource(context, 1, &source, nullptr, nullptr);
    if (clBuildProgram(program, 1, &device, "", nullptr, nullptr) == CL_SUCCESS) {
      kernel = clCreateKernel(program, "k", nullptr);
    }
    clSetKernelArg(kernel, 0, sizeof(void*), &mem);
  }

  bool kernel_gives_right_result() {
    const size_t items = data.size();
    clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &items, nullptr, 0, nullptr, nullptr);
    clEnqueueReadBuffer(queue, mem, CL_TRUE, 0, sizeof data, data.data(), 0, nullptr, nullptr);
    for (cl_uint index = 0; index < data.size(); ++index) {
      if (data[index] != 4 * index) return false;
    }
    return true;
  }

  cl_platform_id platform;
  cl_device_id device;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  cl_mem mem = nullptr;
  cl_program program = nullptr;
  cl_kernel kernel = nullptr;
  std::array<cl_uint, 64> data{};
};

inline void run_kernels() {
  for (auto* platform : platforms()) {
    Objects objects(platform);
    if (objects.device == nullptr) continue;
    say((objects.kernel_gives_right_result() ? "computed " : "miscomputed ") + name_of(platform));
  }
}

inline void run_kernels_on_every_device() {
  for (auto* platform : platforms()) {
    for (auto* device : devices_of(platform)) {
      const bool right = Objects(platform, device).kernel_gives_right_result();
      say((right ? "computed " : "miscomputed ") + name_of(device));
    }
  }
}

}  // namespace client
