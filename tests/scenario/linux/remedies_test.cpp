// Remedies are applied as a user would paste them, on a made-up machine, and must cure.
#include <regex>

#include "harness/made_up_system.h"

namespace harness {
namespace {

struct Remedy : MadeUpSystem {
  Remedy() { machine.set("CLEAT_ADOPT", "0"); }

  // A GPU that is listed only if the path is there and can be written.
  static Options gpu_that_needs(const std::string& path) {
    return fault("empty", "device_ids", {"gpus=1", "cpus=0", "fault_unless_writable=" + path});
  }

  void add_nvidia_gpu(const Strings& nodes) const {
    add_gpu("0000:01:00.0", "10de", "nvidia");
    for (const auto& node : nodes) add_node(node);
  }

  // Runs the command that ends the remedy. Each of its tools is this shell function.
  void paste(const std::string& remedy, const std::string& functions) const {
    const std::string command = remedy.substr(remedy.rfind(": ") + 2);
    machine.tool({"bash", "-ec", "sudo() { \"$@\"; }; " + functions + "\n" + command});
  }

  // The platform must be missing, for a reason with these words, and come when the cure is applied.
  void expect_cure(const std::string& words, const std::string& platform,
                   const std::function<void(const std::string&)>& apply = {}) {
    const auto before = run({"kernels", "report"});
    EXPECT_THAT(before.computed(), Not(Contains(platform))) << words;
    const std::string remedy = before.remedy_for(words);
    apply ? apply(remedy) : machine.follow(remedy);
    EXPECT_THAT(run({"kernels"}).computed(), Contains(platform)) << remedy;
  }

  // For "Set NAME to a folder".
  void give_a_folder(const std::string& remedy) {
    std::smatch match;
    ASSERT_TRUE(std::regex_search(remedy, match, std::regex("[Ss]et ([A-Z_]+) to .*folder")))
        << remedy;
    fs::create_directory(folder);
    fs::permissions(folder, fs::perms(0700));
    machine.set(match.str(1), folder);
  }

  // The warning must be there, and go when the cure is applied. The other driver stays.
  void expect_warning_to_end(const std::string& words, const Strings& commands = {"kernels"}) {
    const std::string warning = run(commands).log;
    EXPECT_THAT(warning, HasSubstr(words));
    machine.follow(warning.substr(warning.find(words) + words.size()));
    const auto story = run(commands);
    EXPECT_EQ(story.log, "");
    EXPECT_THAT(story.computed(), Contains("good"));
  }

  const fs::path folder = machine.root / "given";
  const std::string read_only_opt = "mount --no-mtab -t tmpfs -o ro,mode=700 none /opt";
};

// Follows: device_node_denied
TEST_F(Remedy, JoiningTheGroupsNamesTheAccountAndEveryGroup) {
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  for (const char* node : {"dri/renderD128", "kfd"}) add_node(node);
  machine.tool(
      {"sh", "-ec", "chgrp video dev/dri/*; chgrp audio dev/kfd; chmod 660 dev/kfd dev/dri/*"});
  const Options options =
      fault("abort", "platform_ids", {"fault_unless_writable=/dev/kfd", "no_journal=1"});
  install_imitation("libamdocl64.so", options);
  machine.set("USER", "root");  // as after su
  machine.set("CLEAT_PROBE", "always");
  wrapper = {"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"};
  expect_cure("no permission to open", "amdocl64", [&](const std::string& remedy) {
    paste(remedy, R"(usermod() { [ "$1 $3" = "-aG nobody" ] && printf %s "$2" >groups; })");
    wrapper.back() = "--groups=" + read_file(machine.root / "groups");
  });
  EXPECT_THAT(wrapper.back(), AllOf(HasSubstr("video"), HasSubstr("audio")));
}

// Follows: nvidia.node_hint
TEST_F(Remedy, NvidiasMissingNodeIsMade) {
  add_nvidia_gpu({"nvidiactl", "nvidia0"});
  install_imitation("libnvidia-opencl.so.1", gpu_that_needs("/dev/nvidia-uvm"));
  expect_cure("/dev/nvidia-uvm is missing", "nvidia-opencl", [&](const std::string& remedy) {
    paste(remedy, R"(nvidia-modprobe() { [ "$1" = -u ] && touch dev/nvidia-uvm; })");
  });
}

// Follows: nvidia.stuck_hint
TEST_F(Remedy, ReloadingNvidiasModuleDoesNotStopIfItWasNotLoaded) {
  add_nvidia_gpu({"nvidiactl", "nvidia0", "nvidia-uvm"});
  install_imitation("libnvidia-opencl.so.1", gpu_that_needs(machine.root / "loaded"));
  expect_cure("all in place", "nvidia-opencl", [&](const std::string& remedy) {
    paste(remedy, R"(rmmod() { rm loaded; }; modprobe() { [ "$1" = -r ] || touch loaded; })");
  });
}

// Follows: nvidia.slow_hint
TEST_F(Remedy, NvidiasSlowStartEndsWithPersistenceMode) {
  machine.set("CLEAT_PROBE", "off");
  install_imitation("libnvidia-opencl.so.1", fault("slow", "platform_ids",
                                                   {"gpus=1", "delay_ms=2000", "fault_at_first=1",
                                                    "fault_unless_writable=persists"}));
  paste(run({"report"}).remedy_for(" s to start"),
        R"(nvidia-smi() { [ "$*" = "-pm 1" ] && touch persists; })");
  EXPECT_THAT(run({"report"}).json("/notes"), Not(HasSubstr(" s to start")));
}

// Follows: gpu_not_passed_in
TEST_F(Remedy, DockersOptionsPassTheGpuIn) {
  write_file(machine.root / "run/.containerenv", "");
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  install_imitation("libamdocl64.so", gpu_that_needs("/dev/kfd"));
  expect_cure("this container sees", "amdocl64", [&](const std::string& remedy) {
    paste(remedy,
          R"(docker() { shift; while [ "$1" = --device ]; do touch ".$2"; shift 2; done; })");
  });
}

// Follows: missing_in_sandbox
TEST_F(Remedy, AFlatpakIsShownTheHostsDriver) {
  machine.set("FLATPAK_ID", "org.example.App");
  write_file(machine.vendors / "gpu.icd", "/usr/lib/gpu/libgpu.so");
  imitate("host/usr/lib/gpu/libgpu.so");
  expect_cure("inside this Flatpak", "gpu", [&](const std::string& remedy) {
    paste(remedy,
          R"(flatpak() { [ "$3 $4" = "--filesystem=host-os org.example.App" ] && mv host run; })");
  });
}

// Follows: hidden_by_variable gpu_needs_variable
TEST_F(Remedy, ADriversVariableIsUnsetOrGainsTheGpuAndKeepsTheOneThatWorks) {
  hide_real_drivers();
  add_nvidia_gpu({"nvidiactl", "nvidia0", "nvidia-uvm", "dri/renderD128"});
  install_imitation(
      "libnvidia-opencl.so.1",
      fault("empty", "device_ids", {"gpus=1", "vendor=NVIDIA", "fault_if=CUDA_VISIBLE_DEVICES"}));
  machine.set("CUDA_VISIBLE_DEVICES", "7");
  expect_cure("which can hide its devices", "nvidia-opencl");

  add_gpu("0000:00:02.0", "8086", "i915", "9a49");
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  install_imitation("libRusticlOpenCL.so.1", {"gpus=1", "cpus=0", "vendor=AMD"});
  machine.follow(run({"report"}).remedy_for("does not offer the Intel GPU"));
  EXPECT_EQ(machine.variables["RUSTICL_ENABLE"], "radeonsi,iris");
}

// Follows: home_variable_unset
TEST_F(Remedy, AnOldXrtGetsItsVariable) {
  const auto driver =
      imitate("opt/xilinx/xrt/lib/libxilinxopencl.so.2",
              fault("abort", "platform_ids", {"fault_unless_writable=$XILINX_XRT"}));
  machine.register_library("xilinx", driver.library);
  expect_cure("cannot start without XILINX_XRT", "xilinxopencl");
}

// Follows: driver_cache_unwritable temporary_folder_unwritable
TEST_F(Remedy, AFolderThatADriverCannotWriteIsReplaced) {
  more_mounts = read_only_opt;
  const auto apply = [&](const std::string& remedy) { give_a_folder(remedy); };
  machine.set("POCL_CACHE_DIR", "/opt");
  install_imitation("libpocl.so.2", gpu_that_needs("$POCL_CACHE_DIR"));
  expect_cure("cannot write its cache folder /opt", "pocl", apply);
  machine.set("TMPDIR", "/opt");
  machine.install("other", fault("abort", "constructor", {"fault_unless_writable=$TMPDIR"}));
  expect_cure("cannot write the temporary folder /opt", "other", apply);
}

// Follows: cache_read_only cache_unusable
TEST_F(Remedy, ACacheThatCannotBeUsedIsReplaced) {
  machine.install("good");
  more_mounts = read_only_opt;
  machine.tool({"mkdir", "-m", "777", "shared"});
  for (const fs::path& bad : {fs::path("/opt"), machine.root / "shared"}) {
    machine.set("CLEAT_CACHE_DIR", bad);
    give_a_folder(run({"report"}).remedy_for("the cache folder " + bad.string()));
    run({"list"});
    EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "cached");
  }
}

// Follows: matches_nothing nothing_chosen vendors_gone
TEST_F(Remedy, AVariableThatLeavesNothingIsUnset) {
  machine.install("good");
  for (const auto& [name, words] :
       Variables{{"CLEAT_DRIVERS", "matches nothing"}, {"CLEAT_DEVICES", "chooses no device"}}) {
    machine.set(name, "absent");
    expect_cure(words, "good");
  }
  machine.set("OCL_ICD_FILENAMES", machine.place("spare").spelled());
  fs::remove(machine.vendors / "good.icd");
  machine.set("OCL_ICD_VENDORS", "/gone");
  machine.follow(run({"report"}).remedy_for("/gone does not exist"));
  EXPECT_THAT(run({"report"}).out, Not(HasSubstr("/gone")));
}

// Follows: default_platform_out_of_range rules_left_out
TEST_F(Remedy, AVariableThatDrawsAWarningIsUnset) {
  const auto good = machine.install("good");
  machine.set("OCL_ICD_DEFAULT_PLATFORM", "5");
  expect_warning_to_end("the last is 0");
  write_file(machine.vendors / "site.rules", "deny device=none");
  machine.set("OCL_ICD_VENDORS", good.spelled());
  expect_warning_to_end("does not apply");
}

// Follows: no_folder
TEST_F(Remedy, WithNoVendorsFolderAnotherIsNamed) {
  more_mounts = "$m opt /etc/OpenCL";
  expect_cure("/etc/OpenCL/vendors does not exist", "good", [&](const std::string& remedy) {
    give_a_folder(remedy);
    write_file(folder / "good.icd", machine.place("good").spelled());
  });
}

// Follows: switched_off
TEST_F(Remedy, ADriverThatWasSwitchedOffIsNamedInAVariable) {
  machine.search_first(imitate("nvidia/libnvidia-opencl.so.1").folder());
  write_file(machine.vendors / "nvidia.icd", "");
  expect_cure("switches it off", "nvidia-opencl");
}

// Follows: no_icd_extension died_on_extensions not_rehearsed
TEST_F(Remedy, ARequirementThatADriverMissesIsLifted) {
  const Variables usual = machine.variables;
  machine.install("bare", {"extensions=none"});
  expect_cure("does not list the cl_khr_icd extension", "bare");
  machine.variables = usual;
  machine.install("frail", fault("abort", "extensions"));
  expect_cure("answered the other questions", "frail");
  machine.set("CLEAT_STRICT", "1");
  machine.set("CLEAT_PROBE", "off");
  expect_cure("CLEAT_STRICT refuses it", "frail");
}

// Follows: dependency_missing dependency_beside
TEST_F(Remedy, ADependencysFolderGoesOnTheSearchPath) {
  const auto driver = machine.install("needy", {}, "fake_driver_with_helper");
  machine.tool({"patchelf", "--remove-rpath", driver.library});
  const Variables usual = machine.variables;
  expect_cure("libhelper.so, needed by", "needy", [&](const std::string& remedy) {
    EXPECT_THAT(remedy, EndsWith("add its folder to LD_LIBRARY_PATH."));
    machine.search_first(
        Machine::copy(target().library("helper"), folder / "libhelper.so").parent_path());
  });
  machine.variables = usual;
  Machine::copy(target().library("helper"), driver.folder() / "libhelper.so");
  machine.set("CLEAT_STRICT", "1");
  expect_cure("although it lies in", "needy");
}

// Follows: clash
TEST_F(Remedy, OfTwoThatClashTheOtherCanBeHad) {
  for (const char* name : {"one", "two"}) {
    machine.install(name, fault("abort", "constructor", {"mark=llvm", "fault_after=llvm"}));
  }
  expect_cure("it clashes with one.icd", "two");
}

// Follows: hung died_in_program
TEST_F(Remedy, ADriverThatHangsOrEndsTheProgramIsLeftOut) {
  machine.install("good");
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "3000");
  machine.install("bad", fault("hang", "platform_ids"));
  expect_warning_to_end("timed out");
  machine.unset("CLEAT_DRIVERS");
  machine.install("bad", fault("abort", "platform_ids", {"fault_if=FAKE_TROUBLE"}));
  run({"list"});
  machine.set("FAKE_TROUBLE", "1");
  EXPECT_NE(start("client", {"list"}).status, 0);
  expect_warning_to_end("has ended inside it");
}

TEST_F(Remedy, ABoardsDriverUnderAnotherNameIsNamedAndNotAskedFor) {
  add_node("kgsl-3d0");
  machine.search_first(imitate("board/libOpenCL_adreno.so", {"gpus=1", "cpus=0"}).folder());
  EXPECT_THAT(run({"report"}).out, Not(HasSubstr("Qualcomm")));
  expect_cure("libOpenCL_adreno.so is installed", "OpenCL_adreno");
}

// Follows: installed_without_icd
TEST_F(Remedy, ABoardsLibraryThatIsNoIcdIsPreloaded) {
  add_node("mali0");
  machine.set("ASAN_OPTIONS", "verify_asan_link_order=0:detect_leaks=0");
  const fs::path library =
      Machine::copy(target().library("board"), machine.root / "board/libmali.so");
  machine.tool({"patchelf", "--set-soname", "libmali.so", library});
  machine.search_first(library.parent_path());
  const auto story = run({"report"});
  EXPECT_THAT(story.out, Not(HasSubstr("Install Arm")));
  machine.follow(story.remedy_for("libmali.so is installed"));
  EXPECT_THAT(machine.start_built("client", {"list"}).wait().after("platform "),
              ElementsAre("board"));
}

TEST_F(Remedy, ACrashBesideAReadOnlyTemporaryFolderKeepsItsOwnRemedy) {
  more_mounts = read_only_opt;
  machine.set("TMPDIR", "/opt");
  machine.install("good");
  machine.install("bad", fault("abort", "constructor"));
  expect_warning_to_end("may or may not be why");
}

TEST_F(Remedy, AServiceThatStartedBeforeItsGpuIsToldToRestart) {
  add_gpu("0000:03:00.0", "1002", "");
  install_imitation("libamdocl64.so", gpu_that_needs("/dev/kfd"));
  EXPECT_THAT(run({"list"}).log, HasSubstr("restart the program"));
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  add_node("dri/renderD128");
  EXPECT_THAT(run({"list"}).log, HasSubstr("restart the program"));
  add_node("kfd");
  EXPECT_THAT(run({"kernels"}).computed(), ElementsAre("amdocl64"));
}

TEST_F(Remedy, ASmallBarLeadsToTheFirmwaresSettings) {
  add_gpu("0000:03:00.0", "8086", "i915", "56a0");
  add_node("dri/renderD128");
  for (const std::string words : {"Small BAR detected", "Resizable BAR not detected"}) {
    fs::remove_all(machine.cache);
    install_imitation("libigdrcl.so",
                      fault("empty", "device_ids",
                            {"last_words=WARNING: " + words + " for device 0000:03:00.0"}));
    EXPECT_THAT(run({"list"}).log, HasSubstr("Turn on Resizable BAR")) << words;
  }
}

TEST_F(Remedy, AContainerWithOnlySomeOfTheNodesGetsDockersOptions) {
  write_file(machine.root / "run/.containerenv", "");
  add_gpu("0000:03:00.0", "1002", "amdgpu");
  add_node("dri/renderD128");
  install_imitation("libamdocl64.so", gpu_that_needs("/dev/dri/renderD129"));
  EXPECT_THAT(run({"list"}).log, ContainsRegex("/dev/kfd is missing.*docker run --device"));
  add_node("kfd");
  fs::create_directories(machine.root / "bus/pci/devices/0000:03:00.0/drm/renderD129");
  expect_cure("/dev/dri/renderD129 is missing", "amdocl64", [&](const std::string& remedy) {
    paste(remedy, R"(docker() { [[ "$*" = *"--device /dev/dri" ]] && touch dev/dri/renderD129; })");
  });
}

}  // namespace
}  // namespace harness
