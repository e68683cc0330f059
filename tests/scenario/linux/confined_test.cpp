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

TEST_F(Confined, ARelativePathGivesTheSameDriverAsInAnyProgram) {
  const Fake near = machine.place("near");
  const fs::path library = fs::relative(near.library, machine.root);
  const auto expect_platforms = [&](const Strings& platforms) {
    EXPECT_EQ(machine.run({"list"}).platforms(), platforms);
    EXPECT_EQ(machine.execute({host, "service", client, "list"}).platforms(), platforms);
  };
  machine.set("OCL_ICD_FILENAMES", "./" + library.string());
  expect_platforms({"near", "good"});
  machine.unset("OCL_ICD_FILENAMES");
  write_file(machine.vendors / "near.icd", library);
  expect_platforms({"good", "near"});
  machine.set("OCL_ICD_VENDORS", "vendors");
  write_file(machine.vendors / "near.icd", ".." / library);
  expect_platforms({"good", "near"});
  machine.search_first(library.parent_path());
  write_file(machine.vendors / "near.icd", library.filename());
  expect_platforms({"good", "near"});
  write_file(machine.vendors / "site.rules", "deny library=" + near.spelled());
  expect_platforms({"good"});
}

TEST_F(Confined, ARelativeVendorsFolderNeedsNoOtherSystemCall) {
  machine.set("OCL_ICD_VENDORS", "vendors");
  write_file(machine.vendors / "gone.icd", "lib/libnowhere.so");
  EXPECT_THAT(machine.run_client("confined_host", {"as_for_khronos"}).computed(),
              ElementsAre("good device"));
}

TEST_F(Confined, ADriverCanBeChosenByALinkToIt) {
  machine.install("other");
  fs::create_symlink(good.library, machine.root / "link.so");
  machine.set("CLEAT_DRIVERS", machine.root / "link.so");
  EXPECT_THAT(machine.execute({host, "service", client, "list"}).platforms(), ElementsAre("good"));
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

// Follows: child_refused
TEST_F(Confined, ARefusedChildIsTriedOnceAndCostsNoOtherStartItsGuard) {
  machine.set("CLEAT_PROBE", "auto");
  machine.set("CLEAT_LOG", "debug");
  const auto children_started = [&](const char* habit) {
    const auto story = machine.run_client("confined_host", {habit});
    EXPECT_THAT(story.computed(), ElementsAre("good device"));
    EXPECT_EQ(Value(story.log, HasSubstr("tries again in an hour")),
              habit == std::string("no_children"));
    return std::ranges::count_if(lines_of(story.log), Matches(HasSubstr("starting a")));
  };
  EXPECT_EQ(children_started("no_children"), 1);
  EXPECT_EQ(children_started("no_children"), 0);
  machine.run({"check"});
  fs::remove(machine.vendors / "good.icd");
  machine.register_library("renamed", good.library);  // so that the check's plan does not serve
  EXPECT_EQ(children_started("no_children"), 1);
  EXPECT_EQ(children_started("with_no_filter"), 1);
}

TEST_F(Confined, AProgramThatAServicesScriptStartsSurvivesItsFilter) {
  const auto story = machine.execute({host, "service", "sh", "-c", "$0 kernels; exit", client});
  EXPECT_THAT(expect_cleat_answered(story).computed(), ElementsAre("good"));
}

// Its process 1 has a filter and no new privileges, as in a restricted Kubernetes pod.
struct Container : Confined {
  void SetUp() override { SKIP_UNLESS(geteuid() == 0, "only root can make a PID namespace"); }

  Strings inside(Strings command) const {
    command.insert(command.begin(),
                   {"unshare", "--pid", "--fork", "--mount-proc", host, "container"});
    return command;
  }
};

TEST_F(Container, ItsFirstProcessAndTheOthersKeepTheGuard) {
  machine.install("bad", fault("abort", "constructor"));
  for (const char* script : {"exec $0 kernels", "$0 kernels; exit"}) {
    const auto story = machine.execute(inside({"sh", "-c", script, client}));
    EXPECT_THAT(expect_cleat_answered(story).computed(), ElementsAre("good")) << script;
  }
}

TEST_F(Container, OneWithAFurtherFilterGetsAPlainLoader) {
  for (const char* script : {"exec $0 service $1 list", "$0 service $1 list; exit"}) {
    EXPECT_THAT(reason_for_no_guard(inside({"sh", "-c", script, host, client})),
                HasSubstr("a seccomp filter of its own"))
        << script;
  }
}

TEST_F(Container, SoDoesOneThatCannotSeeTheFirstProcess) {
  const std::string script =
      "mount --no-mtab -o remount,hidepid=2 /proc && setpriv --reuid 65534 --regid 65534 "
      "--clear-groups $0 list; exit";
  EXPECT_THAT(reason_for_no_guard(
                  inside({"sh", "-c", script, Machine::copy(client, machine.app / "client")})),
              HasSubstr("/proc does not show"));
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
