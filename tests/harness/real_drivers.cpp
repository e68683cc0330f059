#include "harness/real_drivers.h"

namespace harness {
namespace {

const char* const from_conda = "it comes from conda-forge, so ./dev test needs micromamba on PATH";

}  // namespace

fs::path system_library(const std::string& name) {
  return fs::path("/usr/lib") / LIBRARY_ARCHITECTURE / name;
}

fs::path conda_folder() {
  const std::string chosen = own_variable("CLEAT_DEPS");
  return chosen.empty() ? fs::path(own_variable("HOME")) / ".cache/cleat-deps" : fs::path(chosen);
}

RealDriver pocl3() {
  return {"pocl3", system_library("libpocl.so.2"), "Portable Computing Language",
          "apt install pocl-opencl-icd"};
}
RealDriver pocl7() {
  return {"pocl7", conda_folder() / "pocl/lib/libpocl.so.2", "Portable Computing Language",
          from_conda};
}
RealDriver clover() {
  return {"clover", system_library("libMesaOpenCL.so.1"), "Clover", "apt install mesa-opencl-icd"};
}
RealDriver rusticl() {
  return {"rusticl", system_library("libRusticlOpenCL.so.1"), "rusticl",
          "apt install mesa-opencl-icd"};
}
RealDriver oclgrind() {
  return {"oclgrind", "/usr/lib/oclgrind/liboclgrind-rt-icd.so", "Oclgrind",
          "apt install oclgrind"};
}
RealDriver intel_cpu() {
  return {"intel-cpu", conda_folder() / "intel/lib/intel-ocl-cpu/libintelocl.so", "Intel(R) OpenCL",
          from_conda};
}
RealDriver intel_gpu() {
  return {"intel-gpu", system_library("intel-opencl/libigdrcl.so"), "",
          "apt install intel-opencl-icd"};
}

}  // namespace harness
