// The command that installs a missing driver, on each system.
#include "harness/made_up_system.h"
#include "harness/real_drivers.h"

namespace harness {
namespace {

const char* const debian12 = "ID=debian\nVERSION_ID=\"12\"\n";
const char* const debian13 = "ID=debian\nVERSION_ID=\"13\"\n";
const char* const ubuntu = "ID=ubuntu\nID_LIKE=debian\nVERSION_ID=\"24.04\"\n";
const char* const mint = "ID=linuxmint\nID_LIKE=\"ubuntu debian\"\nUBUNTU_CODENAME=noble\n";
const char* const fedora = "ID=fedora\nVERSION_ID=42\n";
const char* const manjaro = "ID='manjaro'\nID_LIKE='arch'\n";
const char* const suse = "ID=\"opensuse-tumbleweed\"\nID_LIKE=\"opensuse suse\"\n";

struct InstallAdvice : MadeUpSystem {
  InstallAdvice() {
    machine.set("CLEAT_ADOPT", "0");
    more_mounts = "$m os-release /etc/os-release";
  }

  void put_in(const std::string& vendor, const std::string& module,
              const std::string& model) const {
    add_gpu("0000:03:00.0", vendor, module, model);
    for (const char* node : {"dri/renderD128", "kfd", "nvidia0", "nvidiactl", "nvidia-uvm"}) {
      add_node(node);
    }
  }

  std::string advice_on(const std::string& system,
                        const std::string& words = "no driver serves") const {
    write_file(machine.root / "os-release", system);
    return run({"report"}).remedy_for(words);
  }
};

TEST_F(InstallAdvice, EachSystemGetsItsOwnCommandForEachMaker) {
  hide_real_drivers();
  put_in("10de", "nvidia", "2330");
  EXPECT_THAT(advice_on(ubuntu), EndsWith(": sudo ubuntu-drivers install"));
  write_file(machine.root / "module/nvidia/version", "550.120\n");
  EXPECT_THAT(advice_on(mint), EndsWith(": sudo apt install libnvidia-compute-550"));
  EXPECT_THAT(advice_on(debian13), EndsWith("non-free: sudo apt install nvidia-opencl-icd"));
  EXPECT_THAT(advice_on(fedora), EndsWith("Fusion: sudo dnf install xorg-x11-drv-nvidia-cuda"));
  EXPECT_THAT(advice_on(manjaro), EndsWith(": sudo pacman -S opencl-nvidia"));
  EXPECT_THAT(advice_on(suse), EndsWith(": sudo zypper install nvidia-compute-G06"));

  put_in("1002", "amdgpu", "744c");
  EXPECT_THAT(advice_on(debian12), EndsWith("Clover, run: sudo apt install mesa-opencl-icd"));
  EXPECT_THAT(advice_on(debian13), EndsWith(": sudo apt install rocm-opencl-icd"));
  EXPECT_THAT(advice_on(mint), EndsWith("rusticl, run: sudo apt install mesa-opencl-icd"));
  EXPECT_THAT(advice_on(fedora), EndsWith(": sudo dnf install rocm-opencl"));
  EXPECT_THAT(advice_on(manjaro), EndsWith(": sudo pacman -S rocm-opencl-runtime"));
  EXPECT_THAT(advice_on(suse), EndsWith(": sudo zypper install rocm-opencl"));

  put_in("8086", "i915", "9a49");
  for (const char* system : {debian12, ubuntu}) {
    EXPECT_THAT(advice_on(system), EndsWith(": sudo apt install intel-opencl-icd"));
  }
  EXPECT_THAT(advice_on(debian13), EndsWith("rusticl, run: sudo apt install mesa-opencl-icd"));
  EXPECT_THAT(advice_on(fedora), EndsWith(": sudo dnf install intel-compute-runtime"));
  EXPECT_THAT(advice_on(manjaro), EndsWith(": sudo pacman -S intel-compute-runtime"));
  EXPECT_THAT(advice_on(suse), EndsWith(": sudo zypper install intel-opencl"));
}

TEST_F(InstallAdvice, NoCommandIsGivenWhereItIsUnknownOrWouldNotReachTheProgram) {
  hide_real_drivers();
  put_in("1002", "amdgpu", "744c");
  for (const char* system : {"ID=gentoo\n", "ID=rocky\nID_LIKE=\"rhel centos fedora\"\n", "ID='"}) {
    EXPECT_EQ(advice_on(system), "Install ROCm's OpenCL runtime, or Mesa's rusticl.");
  }
  machine.set("SNAP", machine.root / "snap");
  EXPECT_THAT(advice_on(debian13), AllOf(HasSubstr("inside this snap"), Not(HasSubstr("sudo"))));
  machine.set("FLATPAK_ID", "org.example.App");
  EXPECT_THAT(advice_on(debian13),
              EndsWith(": flatpak install org.freedesktop.Platform.GL.default"));
  put_in("10de", "nvidia", "2330");
  EXPECT_THAT(advice_on(debian13), EndsWith(": flatpak update"));
}

// Follows: gpu_without_driver gpu_too_old
TEST_F(InstallAdvice, ThePastedCommandBringsTheGpu) {
  hide_real_drivers();
  put_in("1002", "amdgpu", "744c");
  const Fake driver = imitate("store/libamdocl64.so", {"gpus=1", "cpus=0", "vendor=AMD"});
  const std::string advice = advice_on(fedora);
  machine.tool(
      {"bash", "-ec",
       R"(sudo() { [ "$*" = "dnf install rocm-opencl" ] && echo "$0" >vendors/amd.icd; };)" +
           advice.substr(advice.rfind(": ") + 1),
       driver.library});
  EXPECT_EQ(run({"report"}).json("/headline"), "OpenCL is available: 1 device.");
}

// Follows: gpu_unsupported empty_folder
TEST_F(InstallAdvice, PoclIsAdvisedWhereThereIsNoOtherDriverUnlessItIsInstalled) {
  hide_real_drivers();
  put_in("8086", "i915", "0126");
  EXPECT_THAT(advice_on(ubuntu), EndsWith("CPU: sudo apt install pocl-opencl-icd"));
  EXPECT_THAT(advice_on(fedora, "has no .icd file"), EndsWith("CPU: sudo dnf install pocl"));
  install_imitation("libpocl.so.2");
  EXPECT_THAT(advice_on(ubuntu), EndsWith("on the CPU."));
}

TEST_F(InstallAdvice, TheSystemsOwnIntelPackageIsNeitherCalledTooNewNorAskedFor) {
  const fs::path library = system_library("intel-opencl/libigdrcl.so");
  SKIP_UNLESS(fs::exists(library), "intel-opencl-icd is not installed");
  put_in("8086", "i915", "3e9b");
  machine.register_library("intel", library);
  write_file(machine.root / "os-release", debian12);
  EXPECT_THAT(run({"report"}).out, Not(ContainsRegex("newer releases|intel-opencl-icd")));
}

}  // namespace
}  // namespace harness
