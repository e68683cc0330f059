// The lasting folder, in homes and on machines that change.
#include "harness/made_up_system.h"

namespace harness {
namespace {

struct Homes : MadeUpSystem {
  Homes() {
    fs::create_directories(home);
    machine.set("HOME", home);
    machine.set("CLEAT_ADOPT", "0");
  }

  // Nothing that is tried here may cost the device or print a warning.
  std::string origin_after_login() {
    machine.log_in("login" + std::to_string(++logins));
    const auto story = run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_EQ(story.log, "");
    return story.json("/loader/rehearsal");
  }

  void replace(const std::string& kernel_file, const std::string& text) {
    write_file(machine.root / "replacement", text);
    more_mounts = "$m replacement " + kernel_file;
  }

  const fs::path home = machine.root / "home";
  const Fake good = machine.install("good");
  int logins = 0;
};

TEST_F(Homes, APlanOutlastsARebootAndAnyTime) {
  EXPECT_EQ(origin_after_login(), "fresh");
  replace("/proc/sys/kernel/random/boot_id", "another boot\n");
  for (const auto& file : fs::directory_iterator(home / ".cache/cleat")) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(400));
  }
  EXPECT_EQ(origin_after_login(), "cached");
}

TEST_F(Homes, AnotherGpuKernelModuleOrKernelIsRehearsed) {
  origin_after_login();
  add_gpu("0000:01:00.0", "10de", "nouveau");
  EXPECT_EQ(origin_after_login(), "fresh");
  add_gpu("0000:01:00.0", "10de", "nvidia");
  EXPECT_EQ(origin_after_login(), "fresh");
  EXPECT_EQ(origin_after_login(), "cached");
  more_mounts = "set -- --uname-2.6 \"$0\" \"$@\"; exec setarch \"$(uname -m)\" \"$@\"";
  EXPECT_EQ(origin_after_login(), "fresh");
}

TEST_F(Homes, TwoMachinesWithOneHomeKeepTheirOwnPlansAndChecks) {
  const std::string other =
      "mount --no-mtab -t tmpfs none /var/cache;"
      "exec unshare --uts sh -c 'hostname other; exec \"$0\" \"$@\"' \"$0\" \"$@\"";
  origin_after_login();
  more_mounts = other;
  EXPECT_EQ(origin_after_login(), "fresh");
  good.configure({"wrong_result=1"});
  run({"check"});
  good.configure({});
  more_mounts = "true";
  const size_t children = good.children();
  EXPECT_EQ(origin_after_login(), "cached");
  EXPECT_EQ(good.children(), children);
}

TEST_F(Homes, OneThatIsReadOnlyFullMissingOrAnothersLeavesTheLoginItsPlan) {
  for (const char* mounts :
       {"mount --no-mtab -t tmpfs -o ro none home",
        "$m home home; mount --no-mtab -o remount,ro,bind home",
        "mount --no-mtab -t tmpfs -o size=4k none home; yes | head -c 4096 >home/all",
        "HOME=$PWD/nowhere", "unset HOME", "chown nobody home"}) {
    SCOPED_TRACE(mounts);
    more_mounts = mounts;
    EXPECT_EQ(origin_after_login(), "fresh");
    EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "cached");
    EXPECT_TRUE(fs::is_empty(home));
    EXPECT_FALSE(fs::exists(machine.root / "nowhere"));
  }
}

TEST_F(Homes, UnderSudoRootLeavesNothingInTheUsersFolders) {
  machine.log_in("user");
  const fs::path runtime = machine.variables["XDG_RUNTIME_DIR"];
  machine.tool({"chown", "nobody", home, runtime});
  machine.set("TMPDIR", machine.root);
  EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "fresh");
  EXPECT_EQ(run({"report"}).json("/loader/rehearsal"), "cached");
  EXPECT_TRUE(fs::is_empty(home));
  EXPECT_TRUE(fs::is_empty(runtime));
}

TEST_F(Homes, TheProgramsUmaskSpoilsNoFolder) {
  more_mounts = "umask 777";
  origin_after_login();
  for (const char* folder : {".cache", ".cache/cleat"}) {
    EXPECT_EQ(fs::status(home / folder).permissions(), fs::perms::owner_all);
  }
}

TEST_F(Homes, SixtyFourProgramsAtOnceAfterALoginStartNoProcess) {
  machine.set_paths("OCL_ICD_VENDORS", {machine.vendors});
  machine.log_in("first");
  machine.run({"list"});
  machine.log_in("second");
  std::vector<Process> programs;
  while (programs.size() < 64) programs.push_back(machine.start_built("client", {"kernels"}));
  for (auto& program : programs) {
    const auto story = expect_cleat_answered(program.wait());
    EXPECT_THAT(story.computed(), ElementsAre("good"));
    EXPECT_EQ(story.log, "");
  }
  EXPECT_EQ(good.children(), 1);
}

TEST_F(Homes, AnUnregisteredGpuThatWasBusyDuringTheRehearsalIsAdoptedOnceItIsFree) {
  machine.unset("CLEAT_ADOPT");
  machine.set("CLEAT_DRIVERS", "!*igdrcl*,!*rusticl*");  // this machine's own
  add_gpu("0000:01:00.0", "10de", "nvidia");
  add_node("nvidiactl");
  const auto nvidia = imitate("nvidia/libnvidia-opencl.so.1", {"cpus=0"});
  machine.search_first(nvidia.folder());
  origin_after_login();
  nvidia.configure({"cpus=0", "gpus=1"});
  EXPECT_THAT(run({"kernels"}).computed(), ElementsAre("good", "nvidia-opencl"));
}

TEST_F(Homes, AnUnregisteredGpuThatOneProgramsTimeLimitCutShortIsAdoptedByTheNext) {
  machine.unset("CLEAT_ADOPT");
  machine.set("CLEAT_DRIVERS", "!*igdrcl*,!*rusticl*");  // this machine's own
  machine.log_in("first");
  add_gpu("0000:01:00.0", "10de", "nvidia");
  add_node("nvidiactl");
  const auto nvidia = imitate("nvidia/libnvidia-opencl.so.1", fault("hang", "constructor"));
  machine.search_first(nvidia.folder());
  EXPECT_THAT(run({"choose 5000 gpu,cpu"}).after("chose "), ElementsAre("good device"));
  nvidia.configure({"cpus=0", "gpus=1"});
  EXPECT_THAT(run({"choose 5000 gpu,cpu"}).after("chose "), ElementsAre("nvidia-opencl device"));
  EXPECT_THAT(run({"kernels"}).computed(), ElementsAre("good", "nvidia-opencl"));
}

}  // namespace
}  // namespace harness
