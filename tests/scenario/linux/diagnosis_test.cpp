// The cause and the cure of "no platform" and "no device", on made-up hardware.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct Diagnosis : MadeUpSystem {
  Diagnosis() { machine.set("CLEAT_ADOPT", "0"); }

  std::string words_on(const std::string& entry) const {
    const auto story = run({"report"});
    return story.driver(entry, "reason") + ". " + story.driver(entry, "remedy");
  }
};

TEST_F(Diagnosis, EachStepFromNoGpuToAHiddenOneIsNamed) {
  install_imitation("libnvidia-opencl.so.1", {"error=-1001"});
  const std::string entry = "nvidia-opencl.icd";
  EXPECT_THAT(words_on(entry), HasSubstr("no NVIDIA GPU is present"));
  add_gpu("0000:01:00.0", "10de", "");
  EXPECT_THAT(words_on(entry), HasSubstr("0000:01:00.0 has no kernel module. It needs nvidia"));
  add_gpu("0000:01:00.0", "10de", "nouveau");
  EXPECT_THAT(words_on(entry), HasSubstr("has the kernel module nouveau"));
  add_gpu("0000:01:00.0", "10de", "nvidia");
  EXPECT_THAT(words_on(entry), HasSubstr("/dev/nvidiactl is missing"));
  add_node("nvidiactl");
  add_node("nvidia0");
  EXPECT_THAT(run({"list"}).log,
              AllOf(HasSubstr("/dev/nvidia-uvm is missing"), HasSubstr("nvidia-modprobe")));
  add_node("nvidia-uvm");
  EXPECT_THAT(words_on(entry), AllOf(HasSubstr("all in place"), HasSubstr("after a suspend"),
                                     EndsWith("sudo modprobe nvidia_uvm")));
  machine.set("CUDA_VISIBLE_DEVICES", "");
  EXPECT_THAT(
      words_on(entry),
      EndsWith("is set and empty, which can hide its devices. Unset CUDA_VISIBLE_DEVICES."));
  EXPECT_THAT(cleat().out, Not(HasSubstr("does not know why")));
}

TEST_F(Diagnosis, AnotherMakersNodeIsNoSignOfTheDriversHardware) {
  install_imitation("libigdrcl.so", {"error=-6"});
  install_imitation("libamdocl64.so", {"cpus=0"});
  install_imitation("libRusticlOpenCL.so.1", {"cpus=0"});
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  add_node("dri/renderD128");
  EXPECT_THAT(words_on("igdrcl.icd"), HasSubstr("no Intel GPU is present"));
  EXPECT_THAT(words_on("amdocl64.icd"), HasSubstr("/dev/kfd is missing"));
  EXPECT_THAT(words_on("RusticlOpenCL.icd"), EndsWith("Set RUSTICL_ENABLE=radeonsi"));
}

TEST_F(Diagnosis, AGpuThatNoDriverServesIsNamedWithTheDriverToInstall) {
  add_gpu("0000:01:00.0", "1002", "amdgpu");
  add_gpu("0000:02:00.0", "10de", "nvidia");
  add_gpu("0000:03:00.0", "1234", "bochs");
  for (const char* node : {"dri/renderD128", "kfd", "nvidiactl", "nvidia-uvm"}) add_node(node);
  EXPECT_THAT(run({"report"}).json("/notes"),
              AllOf(HasSubstr("AMD GPU at 0000:01:00.0"), HasSubstr("Install ROCm"),
                    HasSubstr("NVIDIA GPU at 0000:02:00.0"), Not(HasSubstr("03:00"))));
  machine.install("by-address", {"gpus=1", "pci=1"});
  machine.install("by-vendor", {"gpus=1", "vendor=NVIDIA Corporation"});
  const auto story = run({"report"});
  EXPECT_EQ(story.json("/notes"), "[]");
  EXPECT_EQ(story.json("/system/gpus/1"),
            R"({"device_id":"2330","module":"nvidia","pci":"0000:02:00.0","vendor_id":"10de"})");
}

TEST_F(Diagnosis, AReadOnlyCacheFolderIsCalledSo) {
  machine.install("good");
  more_mounts = "mount --no-mtab -t tmpfs -o ro,mode=700 none /opt";
  for (const std::string folder : {"/opt", "/opt/cleat"}) {
    machine.set("CLEAT_CACHE_DIR", folder);
    EXPECT_THAT(run({"report"}).json("/notes"),
                HasSubstr("the cache folder " + folder + " is read-only"));
  }
}

// Follows: could_not_open
TEST(Causes, ALibraryThatTheDriverFailedToOpenIsNamedAndTheRemedyCures) {
  Machine machine;
  machine.install("gpu", {"compiler=libhelper.so", "chatter=1"});
  const auto story = machine.run({"report"});
  EXPECT_THAT(story.log, HasSubstr("it tried to load libhelper.so, which was not found"));
  EXPECT_THAT(story.driver("gpu.icd", "output"),
              AllOf(StartsWith("chatter on stdout\nchatter on stderr\n"), Not(HasSubstr("file="))));

  machine.search_first(
      Machine::copy(target().library("helper_with_deep"), machine.root / "lib/libhelper.so")
          .parent_path());
  machine.set("CLEAT_PROBE", "always");
  EXPECT_THAT(machine.run({"list"}).log,
              HasSubstr("it tried to load libdeep.so (for libhelper.so)"));
  Machine::copy(target().library("deep"), machine.root / "lib/libdeep.so");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu"));
}

TEST(Causes, ALibraryThatIsThereIsNeverCalledMissing) {
  Machine machine;
  machine.set("CLEAT_PROBE", "always");
  machine.search_first(machine.root / "lib");
  const auto driver = machine.install("gpu", {"compiler=libcompiler.so"});
  const fs::path compiler = machine.root / "lib/libcompiler.so";
  const auto reason = [&] { return machine.run({"report"}).driver("gpu.icd", "reason"); };

  write_file(compiler, std::string(4096, 'x'));
  EXPECT_THAT(reason(), EndsWith(compiler.string() + " is not a shared library"));
  std::string foreign = read_file(target().library("helper"));
  foreign[18] = 40;  // e_machine: Arm
  write_file(compiler, foreign);
  EXPECT_THAT(reason(), HasSubstr("is for another architecture"));
  Machine::copy(target().library("fake_driver_with_helper"), compiler);
  Machine::copy(target().library("helper_without_data"), machine.root / "lib/libhelper.so");
  EXPECT_THAT(reason(), EndsWith("could not load libcompiler.so: undefined symbol: helper_data"));

  fs::remove(compiler);
  fs::create_symlink(driver.library, compiler);
  driver.configure({"compiler=libcompiler.so", "cpus=0"});
  EXPECT_EQ(reason(), "it found no device on this machine; Cleat does not know why");

  write_file(machine.root / "lib/libhelper.so", foreign);
  machine.install("needy", {}, "fake_driver_with_helper");
  EXPECT_THAT(machine.run({"report"}).driver("needy.icd", "reason"),
              AllOf(StartsWith("libhelper.so, needed by libneedy.so, cannot be used"),
                    HasSubstr("another architecture")));
}

TEST(Causes, ADriverThatOnlyTheLinkerCanFindIsNotCalledMissing) {
  Machine machine;
  const fs::path folder = machine.root / "lib/glibc-hwcaps/x86-64-v2";
  Machine::copy(target().library("fake_driver_with_helper"), folder / "libneedy.so");
  machine.search_first(machine.root / "lib");
  write_file(machine.vendors / "needy.icd", "libneedy.so");
  EXPECT_THAT(machine.run({"report"}).driver("needy.icd", "reason"),
              StartsWith("it could not be loaded: libhelper.so"));
}

TEST(Causes, TheUsersOwnLinkerTraceStaysOutOfTheChild) {
  Machine machine;
  machine.install("gpu", {"compiler=libabsent.so"});
  machine.set("LD_DEBUG", "bindings");
  machine.set("LD_DEBUG_OUTPUT", machine.root / "trace");
  const auto story = machine.run({"report"});
  EXPECT_EQ(story.driver("gpu.icd", "output"), "");
  EXPECT_THAT(story.driver("gpu.icd", "reason"), HasSubstr("libabsent.so, which was not found"));
}

TEST(Causes, AFailedCheckShowsTheBuildLogAndTheCompilerThatWasNotFound) {
  Machine machine;
  machine.install("gpu",
                  {"build_compiler=libhelper.so", R"(build_log=one warning\nan error\nlast)"});
  EXPECT_THAT(machine.cleat({"check"}).out,
              AllOf(HasSubstr("its log says: an error"), HasSubstr("| one warning\n"),
                    HasSubstr("| last\n"), HasSubstr("it tried to load libhelper.so")));
  EXPECT_EQ(machine.cleat({"check", "--json"}).driver("gpu.icd", "platforms/0/devices/0/build_log"),
            "one warning\nan error\nlast");
  machine.search_first(
      Machine::copy(target().library("helper"), machine.root / "lib/libhelper.so").parent_path());
  EXPECT_EQ(machine.cleat({"check"}).status, 0);
}

// Follows: hides_system_drivers
TEST_F(Diagnosis, AVendorsVariableThatHidesTheSystemsDriversIsTheFirstCause) {
  machine.install("gpu", {"gpus=1"});
  write_file(machine.root / "stale/old.icd", "/removed/libold.so");
  fs::create_directory(machine.root / "empty");
  for (const std::string variable : {"OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"}) {
    for (const char* folder : {"stale", "empty", "gone"}) {
      machine.set(variable, machine.root / folder);
      const auto story = cleat();
      EXPECT_THAT(story.lines().at(2), StartsWith("Note: " + variable + "="));
      EXPECT_THAT(story.out, AllOf(HasSubstr("hides gpu.icd"), HasSubstr("Unset " + variable),
                                   Not(HasSubstr("Install an OpenCL driver"))));
    }
    machine.unset(variable);
    EXPECT_EQ(cleat().status, 0);
  }
}

TEST(Causes, AVendorsVariableThatNamesNothingIsToBeUnset) {
  Machine machine;
  for (const char* gone : {"/gone/vendors", "/gone/a.icd", "/gone/liba.so", "gone"}) {
    machine.set("OCL_ICD_VENDORS", gone);
    EXPECT_THAT(machine.run({"report"}).json("/notes"), HasSubstr("unset OCL_ICD_VENDORS")) << gone;
  }
}

// Follows: empty_platform_listed
TEST(Causes, AListedPlatformWithoutDevicesBringsUpSkipEmpty) {
  Machine machine;
  machine.install("good");
  machine.install("empty", {"cpus=0"});
  machine.set("OCL_ICD_PLATFORM_SORT", "none");
  machine.follow(machine.run({"report"}).json("/notes/0/remedy"));
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_EQ(story.json("/notes"), "[]");
}

TEST(Causes, TheReportDescribesTheSystemAndLeavesOutSecrets) {
  Machine machine;
  machine.install("good");
  const Variables variables = {{"CUDA_VISIBLE_DEVICES", "GPU-1234567890"},
                               {"POCL_DEBUG", "all"},
                               {"NVIDIA_API_KEY", "hunter2"},
                               {"AMD_PIN", "86420975"},
                               {"ROCKET_DB", "pg://me:hunter2@db"},
                               {"OTHER", "hunter2"}};
  machine.variables.insert(variables.begin(), variables.end());
  const std::string kernel = machine.tool({"uname", "-srm"}).lines().at(0);
  const std::string libc = machine.tool({"getconf", "GNU_LIBC_VERSION"}).lines().at(0);
  EXPECT_THAT(machine.cleat({"--verbose"}).out,
              AllOf(HasSubstr(kernel + ", " + libc),
                    HasSubstr("Program: " + (machine.app / "cleat").string()),
                    HasSubstr("CUDA_VISIBLE_DEVICES=GPU-1234567890"), HasSubstr("POCL_DEBUG=all"),
                    HasSubstr("NVIDIA_API_KEY=(left out)"), Not(HasSubstr("hunter2"))));
  const auto json = machine.cleat({"--json"});
  EXPECT_EQ(json.json("/system/kernel"), kernel);
  EXPECT_THAT(json.out, Not(ContainsRegex("hunter2|86420975")));
}

}  // namespace
}  // namespace harness
