// Programs in sandboxes. A sanitizer's own system calls would be fatal there.
#include <unistd.h>

#include "harness/machine.h"

namespace harness {
namespace {

struct Confined : Test {
  std::string reason_for_no_guard(const Strings& command) {
    machine.set("CLEAT_LOG", "info");
    return expect_cleat_answered(machine.execute(command)).log;
  }

  Machine machine;
  const Fake good = machine.install("good", {"no_journal=1"});
  const std::string host = target().program("confined_host");
  const std::string client = target().program("client");
};

TEST_F(Confined, AfterStartUpCleatMakesNoSystemCall) {
  machine.install("late", {"no_journal=1", "gpus=9", "table_per_type=1"});
  machine.install("new", {"no_journal=1", "icd2=1"});
  for (const char* mode : {"auto", "auto", "on-crash", "off"}) {
    machine.set("CLEAT_PROBE", mode);
    EXPECT_THAT(machine.run_client("confined_host", {"locked_after_listing"}).computed(),
                SizeIs(12))
        << mode;
  }
}

TEST_F(Confined, UnderItsOwnFilterAProgramMeetsOnlyTheKhronosLoadersSystemCalls) {
  machine.install("old", {"no_journal=1", "length=80", "storage=heap"});
  write_file(machine.vendors / "gone.icd", "libnowhere.so");
  write_file(machine.vendors / "site.rules", "deny device=none\ndeny program=other");
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.run_client("confined_host", {"as_for_khronos"}).computed(),
                ElementsAre("good device", "old device"));
    machine.run({"list"});
  }
}

// Follows: confined_by_filter
TEST_F(Confined, TheReportSaysWhyTheGuardIsOffAndTheVariableBringsItBack) {
  const Strings command = {target().program("awkward_host"), "no_wait4"};
  const auto driver = machine.install("other");
  EXPECT_THAT(reason_for_no_guard(command), HasSubstr("a seccomp filter of its own"));
  EXPECT_FALSE(fs::exists(machine.cache));
  write_file(machine.vendors / "cleat.conf", "CLEAT_PROBE=auto");
  machine.execute(command);
  EXPECT_EQ(driver.children(), 0);
  machine.set("CLEAT_PROBE", "auto");
  machine.execute(command);
  EXPECT_EQ(driver.children(), 1);
}

TEST_F(Confined, AFilterThatTheParentHasTooKeepsTheGuard) {
  machine.install("bad", fault("abort", "constructor"));
  const auto story = machine.execute({host, "exec", "sh", "-c", "$0 kernels; exit", client});
  EXPECT_THAT(expect_cleat_answered(story).computed(), ElementsAre("good"));
}

TEST_F(Confined, ANewPidNamespaceIsLeftForTheProgramsOwnWorker) {
  SKIP_UNLESS(geteuid() == 0, "only root can make a PID namespace");
  EXPECT_THAT(machine.run_client("confined_host", {"pid_namespace"}).lines(),
              IsSupersetOf({"computed good device", "the worker was number 1"}));
}

TEST_F(Confined, NearItsLimitOnTasksAProgramGetsNoChild) {
  SKIP_UNLESS(geteuid() == 0, "only root can become a user who has no other task");
  const std::string user = std::to_string(2'000'000 + getpid());
  EXPECT_THAT(reason_for_no_guard({"setpriv", "--reuid", user, "prlimit", "--nproc=6",
                                   Machine::copy(client, machine.app / "client"), "list"}),
              HasSubstr("near its limit on tasks"));
}

}  // namespace
}  // namespace harness
