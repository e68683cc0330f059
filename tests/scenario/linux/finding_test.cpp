// Drivers that are installed, but not where or how their entries say.
#include "harness/made_up_system.h"
#include "harness/real_drivers.h"

namespace harness {
namespace {

// Keeps the real drivers of this machine from being adopted too.
struct Adoption : MadeUpSystem {
  Adoption() {
    machine.search_first(nvidia.folder());
    write_file(machine.vendors / "intel.icd.off", "libigdrcl.so");
    write_file(machine.vendors / "rusticl.icd.off", "libRusticlOpenCL.so.1");
  }

  const Options gpu = {"gpus=1", "cpus=0"};
  const Fake nvidia = imitate("nvidia/libnvidia-opencl.so.1", gpu);
};

TEST_F(Adoption, AGpuDriverIsListedAfterTheRegisteredDevicesAndTheReportSaysHowToRegisterIt) {
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("nvidia-opencl"));
  machine.install("cpu");
  machine.install("empty", {"cpus=0"});
  machine.set("CLEAT_SKIP_EMPTY", "0");
  for (const char* origin : {"fresh", "cached"}) {
    const auto story = run({"list", "kernels", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("cpu", "nvidia-opencl", "empty"));
    EXPECT_THAT(story.computed(), ElementsAre("cpu", "nvidia-opencl"));
    EXPECT_EQ(story.json("/loader/rehearsal"), origin);
    EXPECT_THAT(story.driver("libnvidia-opencl.so.1", "notes"),
                HasSubstr(nvidia.spelled() + " into /etc/OpenCL/vendors/nvidia.icd"));
    EXPECT_EQ(story.log, "");
  }
}

TEST_F(Adoption, ItIsNotEvenTriedBesideARegisteredGpuOrAgainstTheUsersWish) {
  const auto registered = machine.install("registered");
  const Variables usual = machine.variables;
  for (const auto& [name, value] : Variables{{"CLEAT_ADOPT", "0"},
                                             {"CLEAT_STRICT", "1"},
                                             {"CLEAT_PROBE", "off"},
                                             {"CLEAT_DRIVERS", "!nvidia"},
                                             {"OCL_ICD_VENDORS", machine.vendors},
                                             {"OPENCL_VENDOR_PATH", machine.vendors}}) {
    machine.set(name, value);
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("registered")) << name;
    machine.variables = usual;
  }
  for (const auto& [file, text] : Variables{{"a.rules", "deny library=libnvidia* reason=no"},
                                            {"nvidia.icd.disabled", "libnvidia-opencl.so.1"}}) {
    write_file(machine.vendors / file, text);
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("registered")) << file;
    fs::remove(machine.vendors / file);
  }
  registered.configure(gpu);
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("registered"));
  EXPECT_THAT(nvidia.journal(""), IsEmpty());
}

TEST_F(Adoption, AnEntryThatWasSwitchedOffInAnyWayKeepsItsDriverOff) {
  machine.install("cpu");
  fs::create_directories(machine.root / "OpenCL/vendors");
  more_mounts = "$m OpenCL /etc/OpenCL; $m vendors /etc/OpenCL/vendors";
  const std::string name = "libnvidia-opencl.so.1";
  for (const auto& [file, text] : Variables{{"vendors/10-gpu.icd", "# " + name},
                                            {"vendors/10_nvidia.icd", ""},
                                            {"vendors/nvidia.icd", "masked"},
                                            {"vendors/off/gpu.icd", name},
                                            {"OpenCL/nvidia.icd", name},
                                            {"OpenCL/vendors.off/nvidia.icd", name}}) {
    if (text == "masked") {
      fs::create_symlink("/dev/null", machine.root / file);
    } else {
      write_file(machine.root / file, text);
    }
    const auto story = run({"list", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("cpu")) << file;
    EXPECT_THAT(story.out, HasSubstr(fs::path(file).filename().string() + " switches it off"));
    fs::remove(machine.root / file);
  }
  EXPECT_THAT(nvidia.journal(""), IsEmpty());

  write_file(machine.vendors / "README", "Name " + name + " in a file here.");
  write_file(machine.vendors / "other.icd", "");
  fs::create_symlink("gone", machine.vendors / "nvidia.icd");
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("cpu", "nvidia-opencl"));
}

// Follows: waiting_for_unregistered
TEST_F(Adoption, AProgramThatWaitsLongIsToldWhyAndHowNotTo) {
  machine.install("cpu");
  nvidia.configure(fault("slow", "constructor", {"gpus=1", "delay_ms=3300"}));
  std::string log;
  for (const char* plan : {"fresh", "cached"}) {
    log = run({"list"}).log;
    EXPECT_THAT(lines_of(log), ElementsAre(HasSubstr("waiting for libnvidia-opencl.so.1"))) << plan;
  }
  machine.follow(log);
  const auto story = run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("cpu"));
  EXPECT_EQ(story.log, "");
}

TEST_F(Adoption, ABoardsDriverIsUsedOnceItsDeviceNodeIsThere) {
  fs::remove(nvidia.library);
  imitate("nvidia/libOpenCL_adreno.so.1", gpu);
  imitate("nvidia/libPVROCL.so.1", gpu);
  EXPECT_THAT(run({"list"}).platforms(), IsEmpty());
  add_node("kgsl-3d0");
  add_gpu_off_the_bus("pvrsrvkm");
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("OpenCL_adreno", "PVROCL"));
}

TEST_F(Adoption, AWrongEntryDoesNotHideTheRightLibraryAndAdrenoRunsOnMsm) {
  fs::remove(nvidia.library);
  add_node("mali0");
  machine.register_library(
      "mali", Machine::copy(target().library("helper"), machine.root / "nvidia/libmali.so.1"));
  imitate("nvidia/libMaliOpenCL.so.1", gpu);
  add_gpu_off_the_bus("msm");
  imitate("nvidia/libOpenCL_adreno.so.1", gpu);
  EXPECT_THAT(run({"list"}).platforms(), UnorderedElementsAre("MaliOpenCL", "OpenCL_adreno"));
}

TEST_F(Adoption, OneThatFailsItsTrialStaysOutQuietly) {
  machine.install("cpu");
  for (const Options& options : {Options{"cpus=0"}, fault("segfault", "device_ids", gpu)}) {
    imitate("nvidia/libnvidia-opencl.so.1", options);
    const auto story = run({"list", "report"});
    EXPECT_THAT(story.platforms(), ElementsAre("cpu"));
    EXPECT_THAT(story.driver("libnvidia-opencl.so.1", "notes"), HasSubstr("in a child process it"));
    EXPECT_EQ(story.log, "");
  }
  // The one that was merely empty is asked again, since its GPU may have been busy.
  EXPECT_THAT(nvidia.did_in_app(), Contains("constructor").Times(1));
}

TEST_F(Adoption, ItIsNoReasonToStartTheOnlyRegisteredDriver) {
  const auto cpu = machine.install("cpu");
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("cpu", "nvidia-opencl"));
  EXPECT_THAT(cpu.did_in_app(), Not(Contains("device_ids")));
}

TEST_F(Adoption, OnCrashAdoptsAtTheStartAfterOneThatFoundNoDevice) {
  machine.set("CLEAT_PROBE", "on-crash");
  EXPECT_THAT(run({"list"}).platforms(), IsEmpty());
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("nvidia-opencl"));
}

TEST_F(Adoption, ItGivesWayToARegisteredGpuThatThePlanMissed) {
  const auto busy = machine.install("busy", {"cpus=0"});
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("nvidia-opencl"));
  busy.configure(gpu);
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("busy"));
}

using Finding = MadeUpSystem;

TEST_F(Finding, AMissingLibraryIsSoughtInItsDriversUsualFoldersNewestFirst) {
  machine.set("CLEAT_ADOPT", "0");
  imitate("opt/rocm-6.9.0/lib/libamdocl64.so", {"name=older"});
  imitate("opt/rocm-6.10.0/lib/libamdocl64.so", {"name=newer"});
  for (const char* written : {"libamdocl64.so", "/opt/rocm-5.7/lib/libamdocl64.so"}) {
    write_file(machine.vendors / "amd.icd", written);
    const auto story = run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("newer"));
    EXPECT_EQ(story.driver("amd.icd", "status"), "repaired");
  }
  write_file(machine.vendors / "current.icd", "/opt/rocm-6.9.0/lib/libamdocl64.so");
  const auto story = run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("older"));
  EXPECT_THAT(story.driver("amd.icd", "remedy"), HasSubstr("leftover"));
}

TEST_F(Finding, RocmsFoldersAreSearched) {
  machine.set("CLEAT_ADOPT", "0");
  write_file(machine.vendors / "amd.icd", "libamdocl64.so");
  for (const fs::path folder : {"rocm/lib/opencl", "rocm/core-7.10/lib/opencl"}) {
    const auto driver = imitate("opt" / folder / "libamdocl64.so");
    EXPECT_THAT(run({"list"}).platforms(), ElementsAre("amdocl64")) << folder;
    fs::remove(driver.library);
  }
}

TEST_F(Finding, OpenSusesFolderIsSearched) {
  machine.set("CLEAT_ADOPT", "0");
  write_file(machine.root / "share/OpenCL/vendors/a.icd", machine.place("suse").spelled());
  more_mounts = "$m share /usr/share";
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("suse"));
}

TEST_F(Finding, TheIcdExtensionIsAcceptedWhereverOclIcdAcceptsIt) {
  machine.set("CLEAT_ADOPT", "0");
  machine.install("commas", {"extensions=cl_khr_fp64,cl_khr_icd"});
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("commas"));
}

TEST_F(Finding, AnEntryThatPointsOutOfASandboxGetsTheSandboxsCopyOrTheHosts) {
  machine.set("CLEAT_ADOPT", "0");
  machine.set("SNAP", machine.root / "snap");
  write_file(machine.vendors / "gpu.icd", "/usr/lib/gpu/libgpu.so");
  EXPECT_THAT(run({"report"}).driver("gpu.icd", "reason"), EndsWith("not found inside this snap"));
  imitate("run/host/usr/lib/gpu/libgpu.so", {"name=host"});
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("host"));
  imitate("snap/usr/lib/gpu/libgpu.so", {"name=own"});
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("own"));
}

// Follows: unsearched_folder
TEST_F(Finding, AFlatpakIsGivenTheVariableForTheHostsEntries) {
  machine.set("CLEAT_ADOPT", "0");
  machine.set("FLATPAK_ID", "org.example.App");
  write_file(machine.vendors / "gone.icd", "/usr/lib/libgone.so");
  imitate("run/host/usr/lib/gpu/libgpu.so");
  write_file(machine.root / "run/host/etc/OpenCL/vendors/gpu.icd", "/usr/lib/gpu/libgpu.so");
  const auto story = run({"report"});
  EXPECT_THAT(story.driver("gone.icd", "remedy"), EndsWith("--filesystem=host-os org.example.App"));
  machine.follow(story.json("/notes/0/remedy"));
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("gpu"));
}

TEST_F(Finding, NixosAndFlatpaksFoldersAreSearched) {
  machine.set("CLEAT_ADOPT", "0");
  write_file(machine.root / "run/opengl-driver/etc/OpenCL/vendors/a.icd",
             machine.place("nixos").spelled());
  write_file(machine.root / "flatpak/GL/OpenCL/vendors/b.icd", machine.place("flatpak").spelled());
  const std::string folder = system_library("").parent_path();
  more_mounts = "mount --no-mtab -t overlay -o lowerdir=flatpak:" + folder + " none " + folder;
  EXPECT_THAT(run({"list"}).platforms(), ElementsAre("nixos", "flatpak"));
}

TEST(Relocation, AMissingLibraryIsSoughtUnderTheRootOfItsVendorsFolder) {
  Machine machine;
  const fs::path root = machine.root / "run/host";
  machine.set("OCL_ICD_VENDORS", root / "etc/OpenCL/vendors");
  for (const auto& [written, actual] : Variables{{"/usr/lib/gpu/liba.so", "usr/lib/gpu/liba.so"},
                                                 {"/old/prefix/lib/libb.so", "lib/libb.so"},
                                                 {"libc1.so", "usr/lib/libc1.so"}}) {
    Fake{"moved", Machine::copy(target().library("fake_driver"), root / actual)}.configure({});
    write_file(root / "etc/OpenCL/vendors/moved.icd", written);
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("moved")) << written;
    EXPECT_THAT(story.driver("moved.icd", "reason"), HasSubstr(written + " is not there"));
  }
}

}  // namespace
}  // namespace harness
