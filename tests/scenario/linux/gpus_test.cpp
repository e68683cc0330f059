// A GPU is in the machine, and OpenCL does not have it.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct MissingGpu : MadeUpSystem {
  MissingGpu() { machine.set("CLEAT_ADOPT", "0"); }

  std::string remedy_for(const std::string& entry) const {
    return run({"report"}).driver(entry, "remedy");
  }
  Fake install_rusticl(const std::string& value) const {
    return install_imitation("libRusticlOpenCL.so.1",
                             {"gpus=1", "cpus=0", "variable=RUSTICL_ENABLE", "must_list=" + value});
  }

  const std::string address = "0000:03:00.0";
  const Fake cpu = machine.install("cpu");
};

TEST_F(MissingGpu, TheFirstLineSaysSoAndItsCauseComesBeforeOtherFaults) {
  add_gpu("0000:00:01.0", "1a03", "ast");
  EXPECT_EQ(cleat().lines().at(0), "OpenCL is available: 1 device.");
  add_gpu(address, "1002", "amdgpu");
  add_node("dri/renderD128");
  machine.register_library("a-leftover", "/gone/libold.so");
  const auto amd = install_imitation("libamdocl64.so", {"cpus=0"});
  const auto story = cleat();
  EXPECT_THAT(story.lines().at(0),
              EndsWith("on the CPU only: the AMD GPU at " + address + " is not usable."));
  EXPECT_THAT(story.lines().at(3), StartsWith("amdocl64.icd"));
  EXPECT_THAT(story.out, AllOf(HasSubstr("/dev/kfd is missing"), HasSubstr("a-leftover.icd")));

  add_node("kfd");
  amd.configure({"gpus=1", "cpus=0", "vendor=Advanced Micro Devices, Inc.", "wrong_result=1"});
  EXPECT_EQ(cleat().lines().at(0), "OpenCL is available: 2 devices.");
  EXPECT_THAT(cleat({"check"}).lines().at(0), StartsWith("OpenCL works on the CPU only"));
}

TEST_F(MissingGpu, NvidiasLibraryMustHaveTheVersionOfItsKernelModule) {
  add_gpu(address, "10de", "nvidia");
  for (const char* node : {"nvidiactl", "nvidia-uvm"}) add_node(node);
  const auto driver = imitate("nv/libnvidia-opencl.so.550.120", {"error=-1001"});
  fs::create_symlink(driver.library, machine.root / "nv/libnvidia-opencl.so.1");
  machine.register_library("nvidia", machine.root / "nv/libnvidia-opencl.so.1");
  write_file(machine.root / "nv/libnvidia-opencl.so.1-conf", "error=-1001\n");
  write_file(machine.root / "module/nvidia/version", "535.183.01\n");
  EXPECT_THAT(run({"report"}).driver("nvidia.icd", "reason"),
              AllOf(HasSubstr("version 550.120"), HasSubstr("nvidia has 535.183.01")));
  write_file(machine.root / "module/nvidia/version", "550.120\n");
  EXPECT_THAT(run({"report"}).driver("nvidia.icd", "reason"), HasSubstr("does not know why"));
}

TEST_F(MissingGpu, AnOlderIntelGpuNeedsTheLegacyRuntime) {
  hide_real_drivers();
  install_imitation("libigdrcl.so", {"error=-1001"});
  add_node("dri/renderD128");
  add_gpu(address, "8086", "i915", "9a49");
  EXPECT_THAT(remedy_for("igdrcl.icd"), Not(HasSubstr("legacy")));
  add_gpu(address, "8086", "i915", "0412");
  EXPECT_THAT(remedy_for("igdrcl.icd"), HasSubstr("Beignet"));
  for (const char* model : {"1616", "5917", "3e9b", "8a52", "4e61"}) {
    add_gpu(address, "8086", "i915", model);
    EXPECT_THAT(remedy_for("igdrcl.icd"), AllOf(HasSubstr("legacy1"), HasSubstr("rusticl")));
  }
  install_imitation("libigdrcl_legacy1.so", {"gpus=1", "cpus=0", "vendor=Intel(R) Corporation"});
  EXPECT_THAT(cleat().out,
              AllOf(StartsWith("OpenCL is available: 2 devices."),
                    HasSubstr("no device here: igdrcl.icd"), Not(HasSubstr("Install"))));
}

TEST_F(MissingGpu, AFileInTheWorkingFolderMattersOnlyBesideTheDriverThatReadsIt) {
  install_imitation("libigdrcl.so");
  run({"list"});
  write_file(machine.root / "clvk.conf", "");
  EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "cached");
  write_file(machine.root / "neo.config", "");
  EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "fresh");
}

TEST_F(MissingGpu, RocmsLookAtItsPredecessorIsNoCause) {
  add_gpu(address, "1002", "amdgpu");
  for (const char* node : {"dri/renderD128", "kfd"}) add_node(node);
  install_imitation("libamdocl64.so", {"compiler=libamdocl-orca64.so"});
  EXPECT_THAT(run({"report"}).out, AllOf(HasSubstr("all in place"), Not(HasSubstr("orca"))));
}

// Follows: variable_needed
TEST_F(MissingGpu, RusticlsValueFollowsTheKernelModuleOnAndOffTheBus) {
  add_node("dri/renderD128");
  const std::vector<std::array<std::string, 3>> cases = {
      {"10de", "nouveau", "nouveau"}, {"1002", "radeon", "r600"},   {"8086", "xe", "iris"},
      {"", "panthor", "panfrost"},    {"", "msm_dpu", "freedreno"}, {"", "v3d", "v3d"}};
  for (const auto& [vendor, module, value] : cases) {
    SCOPED_TRACE(module);
    install_rusticl(value);
    machine.unset("RUSTICL_ENABLE");
    fs::remove_all(machine.root / "bus/pci/devices" / address);
    vendor.empty() ? add_gpu_off_the_bus(module) : add_gpu(address, vendor, module);
    const auto story = run({"report"});
    EXPECT_THAT(story.json("/headline"), HasSubstr("CPU only"));
    machine.follow(story.driver("RusticlOpenCL.icd", "remedy"));
    EXPECT_EQ(run({"report"}).json("/headline"), "OpenCL is available: 2 devices.");
  }
}

TEST_F(MissingGpu, RusticlWithOnlyItsCpuDeviceKeepsThatAndGetsTheGpuToo) {
  add_gpu(address, "1002", "amdgpu");
  install_imitation("libRusticlOpenCL.so.1");
  machine.set("RUSTICL_ENABLE", "llvmpipe");
  EXPECT_EQ(run({"report"}).json("/notes/0/remedy"), "Set RUSTICL_ENABLE=llvmpipe,radeonsi");
}

TEST_F(MissingGpu, UnderWslItIsNeverDenied) {
  add_gpu(address, "1414", "dxgkrnl", "008e");
  add_node("dxg");
  const auto nvidia = install_imitation("libnvidia-opencl.so.1", {"error=-1001"});
  install_imitation("libMesaOpenCL.so.1", {"cpus=0"});
  const auto story = run({"report"});
  EXPECT_THAT(story.json("/headline"), HasSubstr("the GPU that WSL passes in"));
  EXPECT_THAT(story.driver("nvidia-opencl.icd", "remedy"), HasSubstr("no OpenCL under WSL"));
  EXPECT_THAT(story.out, Not(HasSubstr("is present")));
  machine.install("gpu", {"gpus=1", "cpus=0"});
  EXPECT_THAT(cleat().out, Not(HasSubstr("WSL")));
}

TEST_F(MissingGpu, AContainerThatSeesOnlyTheBusNeedsItPassedIn) {
  write_file(machine.root / "run/.containerenv", "");
  add_gpu(address, "10de", "nvidia");
  EXPECT_THAT(run({"report"}).json("/notes"),
              AllOf(HasSubstr("docker run --gpus all"), Not(HasSubstr("Install"))));
  add_gpu(address, "1002", "amdgpu");
  install_imitation("libamdocl64.so", {"cpus=0"});
  EXPECT_THAT(remedy_for("amdocl64.icd"), EndsWith("--device /dev/kfd --device /dev/dri"));
}

TEST_F(MissingGpu, NoDriverIsAdvisedForOneThatIsKeptForAVirtualMachineOrExcluded) {
  add_gpu(address, "10de", "vfio-pci");
  EXPECT_THAT(run({"report"}).json("/notes/0/reason"), EndsWith("has the kernel module vfio-pci"));
  add_gpu(address, "10de", "nvidia");
  install_imitation("libnvidia-opencl.so.1", {"gpus=1"});
  machine.set("CLEAT_DRIVERS", "cpu");
  EXPECT_THAT(cleat().out,
              AllOf(HasSubstr("excluded by CLEAT_DRIVERS"), Not(HasSubstr("Install"))));
}

TEST_F(MissingGpu, ItsGenerationDecidesWhichDriverIsAdvisedIfAny) {
  hide_real_drivers();
  add_node("dri/renderD128");
  add_node("kfd");
  const auto advice = [&] { return run({"report"}).remedy_for("no driver serves"); };
  add_gpu(address, "8086", "i915", "0126");
  EXPECT_THAT(advice(), AllOf(StartsWith("None exists"), Not(HasSubstr("Install"))));
  add_gpu(address, "1002", "amdgpu", "67df");
  EXPECT_THAT(advice(), AllOf(HasSubstr("Mesa"), Not(HasSubstr("ROCm"))));
  install_imitation("libamdocl64.so", {"cpus=0"});
  EXPECT_THAT(run({"report"}).remedy_for("from before Vega"), HasSubstr("Mesa"));
}

TEST_F(MissingGpu, WhatWasObservedComesBeforeTheGpusAge) {
  add_gpu(address, "8086", "i915", "5917");
  add_node("dri/renderD128");
  install_imitation("libigdrcl.so", {"compiler=libigc.so.9"});
  EXPECT_THAT(run({"report"}).driver("igdrcl.icd", "reason"), HasSubstr("libigc.so.9"));
}

TEST_F(MissingGpu, NvidiasControlNodeAloneIsNoGpu) {
  add_node("nvidiactl");
  install_imitation("libnvidia-opencl.so.1", {"error=-1001"});
  EXPECT_THAT(run({"report"}).driver("nvidia-opencl.icd", "reason"),
              EndsWith("no NVIDIA GPU is present"));
}

TEST_F(MissingGpu, WhereCleatDoesNotKnowItSaysSoAndShowsWhatTheDriverPrinted) {
  machine.install("odd", fault("empty", "device_ids", {"last_words=firmware too old"}));
  EXPECT_THAT(run({"report"}).driver("odd.icd", "reason"),
              EndsWith("Cleat does not know why; it printed: firmware too old"));
}

TEST_F(MissingGpu, RocmIsNotAdvisedForAnyGpuOfTheRadeonModule) {
  hide_real_drivers();
  add_node("dri/renderD128");
  for (const char* model : {"68b8", "9640", "9900"}) {
    add_gpu(address, "1002", "radeon", model);
    EXPECT_THAT(run({"report"}).remedy_for("no driver serves"),
                AllOf(HasSubstr("Mesa"), Not(HasSubstr("ROCm"))));
  }
}

TEST_F(MissingGpu, EachCrescentIslandNeedsLevelZero) {
  hide_real_drivers();
  add_node("dri/renderD128");
  install_imitation("libigdrcl.so", {"compiler=libze_intel_gpu.so.1"});
  for (const char* model : {"674c", "674d", "6751"}) {
    add_gpu(address, "8086", "xe", model);
    EXPECT_THAT(run({"report"}).driver("igdrcl.icd", "reason"), HasSubstr("libze_intel_gpu.so.1"));
  }
}

TEST_F(MissingGpu, NoValueIsAdvisedThatThisBuildOfRusticlLacks) {
  hide_real_drivers();
  for (const char* node : {"dri/renderD128", "kfd"}) add_node(node);
  const fs::path library = install_rusticl("iris").library;
  write_file(library, read_file(library) + "radeonsi: driver missing\n");
  add_gpu(address, "1002", "amdgpu");
  const auto story = run({"report"});
  EXPECT_THAT(story.driver("RusticlOpenCL.icd", "reason"), HasSubstr("built without support"));
  EXPECT_THAT(story.out, Not(HasSubstr("RUSTICL_ENABLE=")));
  EXPECT_THAT(story.remedy_for("no driver serves"),
              AllOf(HasSubstr("ROCm"), Not(HasSubstr("Mesa"))));
  add_gpu(address, "8086", "xe");
  EXPECT_EQ(remedy_for("RusticlOpenCL.icd"), "Set RUSTICL_ENABLE=iris");
}

TEST_F(MissingGpu, UnderWslIntelsRuntimeIsAskedForOnlyIfItIsMissing) {
  hide_real_drivers();
  add_node("dxg");
  EXPECT_THAT(run({"report"}).remedy_for("is not served"), HasSubstr("Intel's compute runtime"));
  install_imitation("libigdrcl.so", {"error=-1001"});
  EXPECT_THAT(run({"report"}).out,
              AllOf(HasSubstr("Windows driver"), Not(HasSubstr("compute runtime"))));
}

}  // namespace
}  // namespace harness
