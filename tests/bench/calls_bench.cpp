// The time of a call through each loader, in one run. Arguments: Cleat's library and ocl-icd's.
// OCL_ICD_VENDORS must name two null drivers; run.sh sees to that.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <array>
#include <cstdio>
#include <string>

#include "exported.h"
#include "loader/api/api.h"

namespace {

namespace slot = cleat::slot;

// Each iteration is two calls: on one driver, or on the two in turn.
template <class Call>
void add_cases(const std::string& name, std::array<cl_platform_id, 2> objects, Call call) {
  const auto loop = [call](benchmark::State& state, void* first, void* second) {
    for ([[maybe_unused]] auto iteration : state) {
      call(first);
      call(second);
    }
  };
  benchmark::RegisterBenchmark((name + "/one_driver").c_str(), loop, objects[0], objects[0])
      ->Threads(1)
      ->Threads(8);
  benchmark::RegisterBenchmark((name + "/two_drivers").c_str(), loop, objects[0], objects[1])
      ->Threads(1)
      ->Threads(8);
}

bool add_loader(const std::string& name, const char* path) {
  void* loader = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  std::array<cl_platform_id, 2> objects{};
  if (loader != nullptr) exported<slot::clGetPlatformIDs>(loader)(2, objects.data(), nullptr);
  if (objects[1] == nullptr) return false;
  add_cases("clSetKernelArg/" + name, objects,
            [function = exported<slot::clSetKernelArg>(loader)](void* object) {
              function(static_cast<cl_kernel>(object), 0, 0, nullptr);
            });
  add_cases("clEnqueueNDRangeKernel/" + name, objects,
            [function = exported<slot::clEnqueueNDRangeKernel>(loader)](void* object) {
              function(static_cast<cl_command_queue>(object), nullptr, 1, nullptr, nullptr, nullptr,
                       0, nullptr, nullptr);
            });
  add_cases("clRetainMemObject/" + name, objects,
            [function = exported<slot::clRetainMemObject>(loader)](void* object) {
              function(static_cast<cl_mem>(object));
            });
  add_cases("clEnqueueWriteBuffer/" + name, objects,
            [function = exported<slot::clEnqueueWriteBuffer>(loader)](void* object) {
              function(static_cast<cl_command_queue>(object), nullptr, 0, 0, 0, nullptr, 0, nullptr,
                       nullptr);
            });
  add_cases("clGetEventInfo/" + name, objects,
            [function = exported<slot::clGetEventInfo>(loader)](void* object) {
              function(static_cast<cl_event>(object), 0, 0, nullptr, nullptr);
            });
  add_cases("clWaitForEvents/" + name, objects,
            [function = exported<slot::clWaitForEvents>(loader)](void* object) {
              auto* event = static_cast<cl_event>(object);
              function(1, &event);
            });
  return true;
}

}  // namespace

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (count != 3 || !add_loader("cleat", arguments[1]) || !add_loader("ocl-icd", arguments[2])) {
    std::fputs("Needs the two loaders, and two null drivers. Use run.sh.\n", stderr);
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
