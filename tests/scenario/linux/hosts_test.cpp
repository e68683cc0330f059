// Programs that are hard to live in, and what happens to them from outside.
#include <csignal>
#include <thread>

#include "harness/machine.h"

namespace harness {
namespace {

void expect_undisturbed(const Story& story) {
  EXPECT_THAT(story.after("disturbed: "), IsEmpty());
  EXPECT_THAT(story.lines(), Contains("compared"));
}

struct Habit {
  const char* name;
  const char* says = "compared";
  size_t warnings = 1;
  bool opens_gate = false;
};

class AwkwardHost : public TestWithParam<Habit> {};

TEST_P(AwkwardHost, IsLeftAsItWasColdAndWarm) {
  Machine machine;
  machine.install("a-good", fault("slow", "platform_ids",
                                  {"delay_ms=150", "no_journal=1", "gate=platform_ids"}));
  machine.install("bad", fault("segfault", "platform_ids", {"no_journal=1"}));
  machine.install("c-good", {"no_journal=1"});
  machine.set("FAKE_PLUGIN", target().library("plugin"));
  machine.set("FAKE_PLUGIN_DELAY_MS", "700");
  for (int start = 0; start < 2; ++start) {
    for (const char* file : {"reached", "go"}) fs::remove(machine.root / file);
    if (!GetParam().opens_gate) write_file(machine.root / "go", "");
    const auto story = machine.run_client("awkward_host", {GetParam().name});
    expect_undisturbed(story);
    EXPECT_THAT(story.platforms(), ElementsAre("a-good", "c-good"));
    EXPECT_THAT(story.lines(), Contains(GetParam().says).Times(1));
    EXPECT_THAT(lines_of(story.log),
                AllOf(SizeIs(GetParam().warnings),
                      Each(HasSubstr("bad.icd is withheld: it crashed with SIGSEGV"))));
  }
}

INSTANTIATE_TEST_SUITE_P(Hosts, AwkwardHost,
                         Values(Habit{"plain"}, Habit{"threads", "different answers: 1"},
                                Habit{"inside_dlopen", "constructor saw 2", 1, true},
                                Habit{"fork", "the fork saw 2", 2, true},
                                Habit{"cancel", "compared", 1, true}, Habit{"small_stack"},
                                Habit{"own_children", "own child gave 42"},
                                Habit{"closed_descriptors", "still closed", 0},
                                Habit{"broken_pipe", "compared", 0},
                                Habit{"no_file_size", "compared", 0}, Habit{"errno", "errors kept"},
                                Habit{"ignores_sigchld"}, Habit{"reaps"}, Habit{"timer"},
                                Habit{"unflushed", "unflushed words"}),
                         [](const auto& test) { return test.param.name; });

TEST(Hosts, RacingThreadsStartEachDriverOnce) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.set_paths("OPENCL_LAYERS", {machine.place("layer", {}, "fake_old_layer").library});
  machine.set("CLEAT_QUIET", "1");
  expect_undisturbed(machine.run_client("awkward_host", {"threads"}));
  EXPECT_EQ(driver.children(), 1);
  EXPECT_THAT(driver.did_in_app(), Contains("platform_ids").Times(2));  // the count, then the list
}

TEST(Hosts, AThreadThatWaitsForStartUpSleepsUntilItIsOver) {
  Machine machine;
  machine.install("slow", fault("slow", "platform_ids", {"delay_ms=300", "gate=constructor"}));
  const auto story = machine.run_client("awkward_host", {"waiter"});
  EXPECT_LT(std::stoi(story.after("woken ").at(0)), 100);
}

TEST(Hosts, TheSmallestStackIsEnoughForRepairsAndTheVerboseReport) {
  Machine machine;
  const auto driver = machine.install("needy", {}, "fake_driver_with_helper");
  Machine::copy(target().library("helper"), driver.folder() / "libhelper.so");
  Machine::copy(target().library("helper_crashing"), machine.app / "libhelper.so");
  machine.install("new", {"icd2=1", "platforms=2"});
  write_file(machine.vendors / "gone.icd", "libnowhere.so");
  write_file(machine.vendors / "site.rules", "deny version<1 reason=old");
  machine.set_paths("OPENCL_LAYERS", {machine.place("layer", {}, "fake_layer").library});
  machine.set("CLEAT_LOG", "debug");
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.run_client("awkward_host", {"small_stack"}).platforms(), SizeIs(3));
  }
}

TEST(Hosts, WhereChildrenAreForbiddenDriversLoadInProcess) {
  for (const char* habit : {"no_exec", "no_fork"}) {
    Machine machine;
    machine.set("ASAN_OPTIONS", "detect_leaks=0");  // the leak check needs a process of its own
    machine.set("CLEAT_PROBE", "auto");
    const auto driver = machine.install("good");
    const auto story = machine.run_client("awkward_host", {habit});
    expect_undisturbed(story);
    EXPECT_THAT(story.platforms(), ElementsAre("good"));
    EXPECT_EQ(story.log, "");
    EXPECT_THAT(machine.cached_plans(), IsEmpty());
    machine.set("CLEAT_LOG", "info");
    EXPECT_THAT(machine.run_client("awkward_host", {habit}).log,
                HasSubstr("no child process could be started"));
    EXPECT_EQ(driver.children(), 0);
  }
}

TEST(Hosts, AProgramStartedThroughTheDynamicLinkerStillRehearses) {
  Machine machine;
  machine.install("bad", fault("abort", "constructor"));
  machine.install("good");
  const std::string linker =
      machine.tool({"patchelf", "--print-interpreter", target().program("client")}).lines().at(0);
  EXPECT_THAT(
      expect_cleat_answered(machine.execute({linker, target().program("client"), "kernels"}))
          .computed(),
      ElementsAre("good"));
}

TEST(Hosts, ConstructorsDestructorsAndReloadingWork) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.set("ASAN_OPTIONS",
              "detect_leaks=0");  // the plug-in's own C++ runtime leaks on unloading
  const auto story = machine.run_client("plugin_host", {target().library("plugin")});
  EXPECT_THAT(story.after("constructor saw "), ElementsAre("1", "1", "1"));
  EXPECT_THAT(story.after("destructor saw "), ElementsAre("good", "good", "good"));
  EXPECT_THAT(driver.did_in_app(), Contains("constructor").Times(1));
}

TEST(Hosts, CallsAfterALayerHasEndedPassItBy) {
  Machine machine;
  machine.install("good");
  machine.set_paths("OPENCL_LAYERS",
                    {machine.place("new", {}, "fake_layer").library,
                     machine.place("old", {"lists_at_end=1"}, "fake_old_layer").library});
  const auto lines = machine.run({"list"}).lines();
  EXPECT_THAT(Strings(lines.begin() + 4, lines.end()),
              ElementsAre("new: clDeinitLayer, below it 0", "old: clGetPlatformIDs"));
}

TEST(Hosts, ADriverWhoseSlotsWereBoundToTheLoaderIsCalledItself) {
  Machine machine;
  machine.install("named", {"unnamed=clIcdGetPlatformIDsKHR"}, "fake_driver_with_api_names");
  const Strings calls = {"list", "use 0", "clFinish queue", "clFlush queue"};
  const auto story = machine.run(calls);
  EXPECT_THAT(story.platforms(), ElementsAre("named"));
  EXPECT_THAT(story.after("cl"), ElementsAre("Finish 55", "Flush -59"));
  if (target().sanitized) return;  // nothing can be preloaded ahead of a sanitizer

  // The tool also calls OpenCL from its constructor, in the child too.
  machine.set("LD_PRELOAD", target().library("tracer"));
  const auto traced = machine.run(calls);
  EXPECT_THAT(traced.after("cl"), ElementsAre("Finish 55", "Flush -59"));
  EXPECT_THAT(traced.after("traced "),
              ElementsAre("clGetPlatformInfo", "clGetPlatformInfo", "clFinish"));
}

// It hangs off a supervisor, where the system allows one.
pid_t child_of(pid_t parent) {
  const std::string id = std::to_string(parent);
  const pid_t child = std::atoi(read_file("/proc/" + id + "/task/" + id + "/children").c_str());
  const bool supervises = read_file("/proc/" + std::to_string(child) + "/comm") == "cleat-wait\n";
  return supervises ? child_of(child) : child;
}

// Starts a host whose child is held up in the middle of a driver.
struct Interrupted : Test {
  Machine machine;
  Fake driver = machine.install("slow", {"gate=platform_ids"});

  Process start(const char* habit = "plain", const char* timeout_ms = "1000000") {
    machine.set("CLEAT_PROBE_TIMEOUT_MS", timeout_ms);
    Process host = machine.start_built("awkward_host", {habit});
    EXPECT_TRUE(eventually([&] { return fs::exists(machine.root / "reached"); }));
    return host;
  }

  void expect_driver_kept(Process& host) const {
    write_file(machine.root / "go", "");
    const auto story = expect_cleat_answered(host.wait());
    expect_undisturbed(story);
    EXPECT_THAT(story.platforms(), ElementsAre("slow"));
    EXPECT_EQ(story.log, "");
  }

  static void pause_past_the_time_out(const std::vector<pid_t>& targets) {
    for (const pid_t pid : targets) kill(pid, SIGSTOP);
    std::this_thread::sleep_for(std::chrono::seconds(2));
    for (const pid_t pid : targets) kill(pid, SIGCONT);
  }
};

TEST_F(Interrupted, AChildKilledFromOutsideIsStartedAgain) {
  auto host = start();
  ASSERT_GT(child_of(host.pid()), 0);
  kill(child_of(host.pid()), SIGKILL);
  expect_driver_kept(host);
  EXPECT_EQ(driver.children(), 2);
}

TEST_F(Interrupted, SoIsOneWhoseSupervisorWasKilled) {
  auto host = start();
  const std::string id = std::to_string(host.pid());
  kill(std::stoi(read_file("/proc/" + id + "/task/" + id + "/children")), SIGKILL);
  ASSERT_TRUE(eventually([&] { return driver.children() == 2; }));
  expect_driver_kept(host);
}

TEST_F(Interrupted, AProgramWhoseTimeLimitNoRehearsalMeetsStartsWithoutOne) {
  for (int ending = 0; ending < 2; ++ending) {
    auto host = start();
    kill(host.pid(), SIGKILL);
    host.wait();
    fs::remove(machine.root / "reached");
  }
  driver.configure({});
  EXPECT_THAT(machine.run_client("awkward_host", {"plain"}).platforms(), ElementsAre("slow"));
  EXPECT_EQ(driver.children(), 2);
}

TEST_F(Interrupted, CtrlCDoesNotReachTheChild) {
  auto host = start("handles_sigint");
  kill(-host.pid(), SIGINT);
  expect_driver_kept(host);
  EXPECT_EQ(driver.children(), 1);
}

TEST_F(Interrupted, TimeSpentWithBothStoppedDoesNotCount) {
  auto host = start("plain", "1500");
  ASSERT_GT(child_of(host.pid()), 0);
  pause_past_the_time_out({host.pid(), child_of(host.pid())});
  expect_driver_kept(host);
}

TEST_F(Interrupted, TimeSpentWithTheChildStoppedDoesNotCount) {
  auto host = start("plain", "1500");
  ASSERT_GT(child_of(host.pid()), 0);
  pause_past_the_time_out({child_of(host.pid())});
  expect_driver_kept(host);
}

TEST_F(Interrupted, TheChildDiesWithItsParentAndNothingIsHeldAgainstTheDriver) {
  auto host = start();
  const std::string status = "/proc/" + std::to_string(child_of(host.pid())) + "/status";
  ASSERT_THAT(read_file(status), HasSubstr("State:"));
  kill(-host.pid(), SIGINT);
  EXPECT_EQ(host.wait().status, 128 + SIGINT);
  EXPECT_TRUE(eventually([&] {
    return !fs::exists(status) || read_file(status).find("zombie") != std::string::npos;
  }));
  driver.configure({});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("slow"));
}

TEST_F(Interrupted, AStoppedProgramDoesNotHoldUpAnother) {
  auto stopped = start();
  kill(stopped.pid(), SIGSTOP);
  driver.configure({});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("slow"));
  kill(stopped.pid(), SIGCONT);
  expect_driver_kept(stopped);
}

TEST(Hosts, ACancelledThreadLeavesNoMarker) {
  Machine machine;
  const auto driver = machine.install("good");
  machine.run({"list"});
  driver.configure({"gate=platform_ids"});
  machine.run_client("awkward_host", {"cancel"});
  EXPECT_EQ(machine.run({"report"}).json("/endings"), "[]");
}

TEST(Hosts, ATableIsVettedWhileAnotherThreadHoldsTheDynamicLinker) {
  Machine machine;
  machine.install("old", {"gate=platform_ids", "holes=clFlush"}, "fake_driver_with_api_names");
  machine.set("FAKE_PLUGIN", target().library("plugin"));
  machine.set("FAKE_PLUGIN_DELAY_MS", "100");
  machine.set("CLEAT_PROBE", "off");
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");  // a stall would outlast the test
  EXPECT_THAT(machine.run_client("awkward_host", {"inside_dlopen"}).lines(),
              Contains("constructor saw 1"));
}

TEST(Hosts, AChildThatStaysStoppedIsResumed) {
  Machine machine;
  machine.install("sleepy", fault("stop", "platform_ids", {"fault_once=1"}));
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1500");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("sleepy"));
}

TEST(Hosts, SixtyFourRanksRehearseOnce) {
  Machine machine;
  const auto driver = machine.install("good", fault("slow", "constructor", {"delay_ms=200"}));
  std::vector<Process> ranks;
  for (int rank = 0; rank < 64; ++rank) {
    machine.set("SLURM_PROCID", std::to_string(rank));
    ranks.push_back(machine.start_built("client", {"list"}));
  }
  for (auto& rank : ranks) {
    EXPECT_THAT(expect_cleat_answered(rank.wait()).platforms(), ElementsAre("good"));
  }
  EXPECT_EQ(driver.children(), 1);
}

TEST(Hosts, ACrashLeavesNoCoreFile) {
  Machine machine;
  machine.install("bad", fault("segfault", "platform_ids"));
  const auto dumper = machine.install("dumper", fault("dump_core", "platform_ids"));
  const auto story = expect_cleat_answered(machine.execute(
      {"sh", "-c", "ulimit -c $(ulimit -Hc); exec $0 list", target().program("client")}));
  EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("SIGSEGV"), HasSubstr("SIGXCPU")));
  // A system may send its core files elsewhere.
  EXPECT_THAT(dumper.journal("child core limit "), AllOf(Not(IsEmpty()), Each("0")));
  for (const auto& entry : fs::directory_iterator(machine.root)) {
    EXPECT_THAT(entry.path().filename(), Not(StartsWith("core")));
  }
}

}  // namespace
}  // namespace harness
