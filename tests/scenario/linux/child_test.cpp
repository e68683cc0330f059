// The child is as like the program as it can be, leaves nothing broken, and stalls nobody.
#include <algorithm>

#include "harness/real_drivers.h"

namespace harness {
namespace {

struct Child : Test {
  // It passed in the first child.
  static void expect_passed(const Story& story, const Fake& driver) {
    EXPECT_THAT(expect_cleat_answered(story).platforms(), ElementsAre(driver.name));
    EXPECT_EQ(driver.children(), 1);
  }

  Fake install_needy() const {
    Fake driver = machine.install("needy", {}, "fake_driver_with_helper");
    machine.tool({"patchelf", "--remove-rpath", driver.library});
    Machine::copy(target().library("helper"), machine.root / "right/libhelper.so");
    return driver;
  }

  fs::path own_client() const {
    return Machine::copy(target().program("client"), machine.root / "program");
  }

  Machine machine;
};

TEST_F(Child, ItHasTheProgramsRpath) {
  const auto driver = install_needy();
  Machine::copy(target().library("helper_crashing"), machine.app / "libhelper.so");
  const fs::path program = own_client();
  machine.tool({"patchelf", "--force-rpath", "--set-rpath", machine.root / "right", program});
  expect_passed(machine.execute({program, "list"}), driver);
}

TEST_F(Child, ItIgnoresASearchPathThatWasSetAfterTheStart) {
  const auto driver = install_needy();
  machine.search_first(machine.root / "right");
  Machine::copy(target().library("helper_crashing"), machine.root / "late/libhelper.so");
  expect_passed(machine.run_client("awkward_host", {"late_path"}), driver);
}

TEST_F(Child, ItWorksUnderABundledCLibrary) {
  const auto driver = install_needy();
  const fs::path linker =
      machine.tool({"patchelf", "--print-interpreter", target().program("client")}).lines().at(0);
  const fs::path bundle = machine.root / "right";
  Machine::copy(system_library("libc.so.6"), bundle / "libc.so.6");
  Machine::copy(target().loader, bundle / "libOpenCL.so.1");
  machine.unset("LD_LIBRARY_PATH");
  expect_passed(machine.execute({Machine::copy(linker, bundle / "ld.so"), "--library-path", bundle,
                                 own_client(), "list"}),
                driver);
  EXPECT_THAT(driver.did_in_children(), Contains("helper 1"));
}

TEST_F(Child, ItHasTheProgramsIgnoredSignalsAndExecutableStack) {
  const auto deaf =
      machine.install("driver", fault("abort", "constructor", {"fault_unless_ignored=13"}));
  expect_passed(machine.execute({"sh", "-c", "trap '' PIPE; exec $0 list", own_client()}), deaf);
  fs::remove_all(deaf.folder());
  const auto driver = machine.install("driver", fault("need_executable_stack", "constructor"));
  expect_passed(
      machine.run({"open " + target().library("helper_with_executable_stack").string(), "list"}),
      driver);
}

TEST_F(Child, ADriverMayCloseEveryDescriptor) {
  const auto driver = machine.install("closer", fault("close_descriptors", "platform_ids"));
  expect_passed(machine.run({"list"}), driver);
}

TEST_F(Child, GarbledRecordsAreNoDeathAndHideNoOther) {
  const auto driver = machine.install("a-garbler", fault("garble", "platform_ids"));
  machine.install("bad", fault("abort", "platform_ids"));
  expect_passed(machine.run({"list"}), driver);
}

TEST_F(Child, WhereWaitingIsForbiddenNoDriverIsBlamed) {
  machine.set("ASAN_OPTIONS", "detect_leaks=0");  // the leak check waits for a process too
  machine.set("CLEAT_PROBE", "auto");
  const auto driver = machine.install("slow", fault("slow", "platform_ids", {"delay_ms=50"}));
  expect_passed(machine.run_client("awkward_host", {"no_wait4"}), driver);
}

TEST_F(Child, ALoaderInMemoryRehearses) {
  machine.set("ASAN_OPTIONS",
              "detect_leaks=0");  // the plug-in's own C++ runtime leaks on unloading
  machine.install("bad", fault("abort", "platform_ids"));
  machine.install("good");
  machine.unset("LD_LIBRARY_PATH");
  const auto story =
      machine.run_client("plugin_host", {target().library("plugin"), target().loader});
  EXPECT_THAT(story.after("destructor saw "), ElementsAre("good", "good", "good"));
}

TEST_F(Child, ADaemonThatADriverStartsLivesOnWritesAndUsesOpenCl) {
  write_file(machine.root / "back/back.icd", machine.place("back").spelled());
  write_file(
      machine.root / "daemon",
      "while [ -d app -a ! -e request ]; do sleep 0.02; done\n"
      "echo log && echo log >&2 && OCL_ICD_VENDORS=back app/client list >draft && mv draft answer");
  machine.install("front",
                  fault("daemon", "constructor", {"command=sh daemon &", "fault_where=child"}));
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("front"));
  write_file(machine.root / "request", "");
  ASSERT_TRUE(eventually([&] { return fs::exists(machine.root / "answer"); }));
  EXPECT_THAT(read_file(machine.root / "answer"), HasSubstr("platform back"));
}

TEST_F(Child, AForkOfTheLeaderDoesNotKeepTheLock) {
  const auto driver = machine.install("slow", {"gate=constructor"});
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");  // a waiter would outlast the test
  machine.start_built("awkward_host", {"fork_and_die"}).wait();
  driver.configure({});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("slow"));
}

TEST_F(Child, StartersDoNotQueueForAPlanThatCannotBeWritten) {
  // After the leader's, no child gets through until four are there at once.
  write_file(machine.root / "meet",
             "mkdir leader 2>/dev/null && exec sleep 1\nmkdir arrived$$\n"
             "while [ $(ls -d arrived* | wc -l) -lt 4 ]; do sleep 0.02; done");
  machine.install("good", fault("daemon", "constructor",
                                {"command=sh meet", "fault_where=child", "no_journal=1"}));
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");
  const auto story = machine.execute(
      {"sh", "-c", "(ulimit -f 0; for i in 1 2 3 4 5; do $0 list & done; wait) | cat",
       own_client()});
  EXPECT_THAT(story.platforms(), AllOf(SizeIs(5), Each("good")));
}

TEST_F(Child, AFreshFolderOnTheSearchPathKeepsTheCacheWarmUnlessItHasADriversLibrary) {
  install_needy();
  machine.search_first(machine.root / "right");
  const std::string path = machine.variables["LD_LIBRARY_PATH"];
  const auto origin_in_bundle = [&](const std::string& name, const std::string& library) {
    Machine::copy(target().loader, machine.root / name / "libOpenCL.so.1");
    Machine::copy(target().library("helper_newer"), machine.root / name / library);
    machine.set("LD_LIBRARY_PATH", (machine.root / name).string() + ":" + path);
    std::string origin = machine.run({"report"}).json("/loader/rehearsal");
    fs::remove_all(machine.root / name);
    return origin;
  };
  EXPECT_EQ(origin_in_bundle("a", "libother.so"), "fresh");
  EXPECT_EQ(origin_in_bundle("b", "libother.so"), "cached");
  EXPECT_EQ(origin_in_bundle("c", "libhelper.so"), "fresh");
  EXPECT_EQ(origin_in_bundle("d", "libother.so"), "cached");
}

TEST_F(Child, AFileThatChangesDuringTheRehearsalMakesThePlanStale) {
  for (const std::string kind : {"fake_driver_with_helper", "fake_driver"}) {
    const fs::path helper =
        Machine::copy(target().library("helper"), machine.root / "drivers/x/libhelper.so");
    Machine::copy(target().library("helper_newer"), machine.root / "update");
    machine.install("x",
                    fault("daemon", "device_ids",
                          {"sibling=" + helper.string(), "sibling_in=platform_ids",
                           "command=test ! -e update || mv update " + helper.string()}),
                    kind);
    for (const char* origin : {"fresh", "fresh", "cached"}) {
      EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), origin) << kind;
    }
  }
}

TEST_F(Child, AKnownDriversKernelCacheIsSwitchedOffInACheckAlone) {
  const Fake driver{"nvidia-opencl", Machine::copy(target().library("fake_driver"),
                                                   machine.root / "libnvidia-opencl.so.1")};
  driver.configure(fault("daemon", "build", {"command=echo \"[$CUDA_CACHE_DISABLE]\" >>seen"}));
  machine.register_library("nvidia", driver.library);
  const auto seen_in = [&](const Strings& commands) {
    fs::remove(machine.root / "seen");
    fs::remove_all(machine.cache);
    machine.run(commands);
    Strings seen = lines_of(read_file(machine.root / "seen"));
    seen.erase(std::unique(seen.begin(), seen.end()), seen.end());  // several children may build
    return seen;
  };
  EXPECT_THAT(seen_in({"check", "kernels"}), ElementsAre("[1]", "[]"));
  EXPECT_THAT(seen_in({"choose 0 *"}), ElementsAre("[]"));
}

}  // namespace
}  // namespace harness
