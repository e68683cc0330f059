// Lists devices through the C++ bindings, which retain and release every one of them.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>

#include <cstdio>

int main() {
  if (clGetExtensionFunctionAddressForPlatform(nullptr, "clGetLoaderReportCLEAT") != nullptr) {
    std::puts("answered by Cleat");
  }
  std::vector<cl::Platform> platforms;
  cl::Platform::get(&platforms);
  for (const auto& platform : platforms) {
    std::vector<cl::Device> devices;
    platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
    for (const auto& device : devices) {
      std::printf("device %s\n", device.getInfo<CL_DEVICE_NAME>().c_str());
    }
  }
}
