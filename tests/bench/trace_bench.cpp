// The time of a call with the trace layer and without, in one run. Arguments: two copies of Cleat's
// library, and the layer. OCL_ICD_VENDORS must name a null driver; run.sh sees to that.
#include <benchmark/benchmark.h>
#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <string>

#include "exported.h"
#include "loader/api/api.h"

namespace {

namespace slot = cleat::slot;

template <class Call>
void add_case(const std::string& name, Call call) {
  const auto loop = [call](benchmark::State& state) {
    for ([[maybe_unused]] auto iteration : state) call();
  };
  benchmark::RegisterBenchmark(name.c_str(), loop)->Threads(1)->Threads(8);
}

// Gives the loader's platform, which the null driver takes for any object.
void* add_loader(const std::string& name, const char* path) {
  void* loader = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  cl_platform_id platform = nullptr;
  if (loader != nullptr) exported<slot::clGetPlatformIDs>(loader)(1, &platform, nullptr);
  void* object = platform;
  if (object == nullptr) return nullptr;
  add_case("clSetKernelArg/" + name, [=, function = exported<slot::clSetKernelArg>(loader)] {
    function(static_cast<cl_kernel>(object), 0, 0, nullptr);
  });
  add_case("clEnqueueNDRangeKernel/" + name,
           [=, function = exported<slot::clEnqueueNDRangeKernel>(loader)] {
             function(static_cast<cl_command_queue>(object), nullptr, 1, nullptr, nullptr, nullptr,
                      0, nullptr, nullptr);
           });
  return object;
}

}  // namespace

int main(int count, char** arguments) {
  benchmark::Initialize(&count, arguments);
  if (count != 4 || add_loader("plain", arguments[1]) == nullptr ||
      setenv("OPENCL_LAYERS", arguments[3], 1) != 0 ||
      add_loader("traced", arguments[2]) == nullptr ||
      dlopen(arguments[3], RTLD_NOW | RTLD_NOLOAD) == nullptr) {
    std::fputs("Needs two copies of Cleat, the layer and a null driver. Use run.sh.\n", stderr);
    return 2;
  }
  benchmark::RunSpecifiedBenchmarks();
}
