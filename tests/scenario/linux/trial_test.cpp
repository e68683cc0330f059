// The trial of a driver that is in doubt, in a child that is as like the program as it can be.
#include <csignal>

#include "harness/machine.h"

namespace harness {
namespace {

Options needs_symbol(const std::string& name) {
  return fault("segfault", "platform_ids", {"fault_unless_symbol=" + name});
}

std::string share_helper() { return "share " + target().library("helper").string(); }

TEST(Trial, ADriverThatNeedsALibraryOfTheProgramsIsOfferedToThatProgram) {
  Machine machine;
  machine.install("underlinked", needs_symbol("helper_at_once"));
  for (int start = 0; start < 2; ++start) {
    const auto story = machine.run({share_helper(), "kernels"});
    EXPECT_THAT(story.computed(), ElementsAre("underlinked"));
    EXPECT_EQ(story.log, "");
  }
  // No child can run it, so a check leaves it untested, and holds nothing against it.
  const auto checked = machine.run({share_helper(), "check", "kernels"});
  EXPECT_EQ(checked.driver("underlinked.icd", "status"), "skipped");
  EXPECT_THAT(checked.computed(), ElementsAre("underlinked"));
  EXPECT_THAT(machine.run({"list"}).log, HasSubstr("underlinked.icd is withheld"));
}

TEST(Trial, MissingASymbolOfTheExecutablesIsNoDeath) {
  Machine machine;
  machine.install("underlinked", needs_symbol("host_hook"));
  EXPECT_THAT(machine.run_client("varied_host").computed(), ElementsAre("underlinked device"));
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
}

TEST(Trial, NorIsAnEndFromOutside) {
  Machine machine;
  machine.install("large", fault("kill", "platform_ids", {"fault_where=child"}));
  const auto story = machine.run({"kernels"});
  EXPECT_THAT(story.computed(), ElementsAre("large"));
  EXPECT_EQ(story.log, "");
}

TEST(Trial, AWeakReferenceToTheExecutableExcusesNoDeath) {
  Machine machine;
  const auto bad = machine.install("bad", fault("segfault", "platform_ids"));
  machine.install("good");
  ASSERT_THAT(machine.tool({"nm", "-D", bad.library}).out, HasSubstr("w __gmon_start__"));
  EXPECT_THAT(machine.run_client("varied_host").computed(), ElementsAre("good device"));
}

TEST(Trial, ADriverThatOnlyLookedForSuchASymbolIsWithheldAfterTwoEndings) {
  for (const char* step : {"platform_ids", "build"}) {
    Machine machine;
    machine.install("bad", fault("abort", step, {"calls_host=constructor"}));
    machine.install("good");
    for (int start = 0; start < 2; ++start) {
      EXPECT_EQ(machine.start_built("varied_host", {}).wait().status, 128 + SIGABRT) << step;
    }
    for (int start = 0; start < 2; ++start) {
      EXPECT_THAT(machine.run_client("varied_host").computed(), ElementsAre("good device")) << step;
    }
  }
}

TEST(Trial, TheChildHasTheProgramsInheritableDescriptors) {
  Machine machine;
  machine.install("handed", fault("daemon", "constructor", {"command=test -e /proc/self/fd/7"}));
  const auto story =
      machine.execute({"sh", "-c", "exec $0 list 7</dev/null", target().program("client")});
  EXPECT_THAT(expect_cleat_answered(story).platforms(), ElementsAre("handed"));
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
}

TEST(Trial, TheChildAndTheProgramMakeTheSameCallsInTheSameOrder) {
  Machine machine;
  const Options common = {"journal_calls=1", "journal=" + (machine.root / "journal").string()};
  machine.install("a", common);
  machine.install("c", common);
  write_file(machine.vendors / "site.rules", "deny device=none reason=describes");
  machine.install("b", fault("abort", "platform_ids",
                             {common[0], common[1], "fault_where=app", "fault_once=1"}));
  machine.start_built("client", {"list"}).wait();
  fs::remove(machine.root / "journal");
  machine.run({"clUnloadCompiler", "spare_entries"});
  const Finished journal{0, read_file(machine.root / "journal"), {}};
  ASSERT_THAT(journal.after("app "), AllOf(SizeIs(Gt(30)), Contains("c device_info")));
  EXPECT_EQ(journal.after("child "), journal.after("app "));
}

TEST(Trial, AHealthyMachineStartsNothingWhenWarm) {
  Machine machine;
  machine.install("good");
  machine.install("empty", {"cpus=0"});
  machine.install("absent", {"error=-6"});
  machine.run({"list"});
  machine.set("CLEAT_LOG", "debug");
  EXPECT_THAT(machine.run({"list"}).log,
              AllOf(HasSubstr("in a child: cached"), Not(HasSubstr("starting a"))));
}

TEST(Trial, ASanitizedProgramGetsNoReportFromIt) {
  Machine machine;
  machine.install("bad", fault("segfault", "platform_ids"));
  machine.install("underlinked", needs_symbol("helper_at_once"));
  const auto story = machine.run_client(target().sanitized ? "client" : "asan_client",
                                        {share_helper(), "kernels"});
  EXPECT_THAT(story.computed(), ElementsAre("underlinked"));
  EXPECT_THAT(lines_of(story.log), ElementsAre(HasSubstr("bad.icd is withheld")));
}

TEST(Trial, OtherThreadsInTheDynamicLinkerCostNoDriver) {
  Machine machine;
  machine.install("underlinked", needs_symbol("helper_at_once"));
  machine.set("CLEAT_PROBE", "always");
  for (int start = 0; start < 10; ++start) {
    const auto story =
        machine.run_client("varied_host", {"share=" + target().library("helper").string(),
                                           "busy_linker=" + target().library("deep").string()});
    EXPECT_THAT(story.computed(), ElementsAre("underlinked device"));
  }
}

TEST(Trial, DriversRemoveTheirLockFilesInItAndBeforeAnotherDies) {
  Machine machine;
  machine.install("a-locking", {"lock_file=1"});
  machine.install("bad", fault("segfault", "platform_ids"));
  machine.install(
      "z", fault("abort", "constructor", {"lock_file=1", "fault_unless_symbol=helper_at_once"}));
  EXPECT_THAT(machine.run({share_helper(), "list"}).platforms(), ElementsAre("a-locking", "z"));
}

TEST(Trial, ADeathCostsOneChildAtEveryStartAndAPassOneEver) {
  Machine machine;
  const auto driver = machine.install("slow", needs_symbol("helper_at_once"));
  machine.run({"list"});
  const size_t before = driver.children();
  for (int start = 0; start < 2; ++start) machine.run({"list"});
  EXPECT_EQ(driver.children(), before + 2);
  for (int start = 0; start < 2; ++start) machine.run({share_helper(), "list"});
  EXPECT_EQ(driver.children(), before + 3);
}

// Follows: child_started
TEST(Trial, TheDebugLogShowsHowToRunAChildByHand) {
  Machine machine;
  const auto bad = machine.install("it's bad", fault("abort", "platform_ids"));
  machine.set("CLEAT_LOG", "debug");
  const std::string log = machine.run({"list"}).log;
  const std::string words = "To run it by hand: ";
  const size_t start = log.find(words) + words.size();
  const size_t children = bad.children();
  machine.set("ASAN_OPTIONS", "handle_abort=0");
  EXPECT_EQ(machine.execute({"sh", "-c", log.substr(start, log.find('\n', start) - start)}).status,
            128 + SIGABRT);
  EXPECT_EQ(bad.children(), children + 1);
}

TEST(Trial, ALibraryOfTheProgramsThatEndsTheChildIsLeftOutOfTheNext) {
  for (const char* kind : {"abort", "exit", "hang"}) {
    Machine machine;
    const Fake fragile =
        machine.place("fragile", fault(kind, "constructor", {"fault_where=child"}));
    // The driver seeks it by its name, so the child is given it.
    machine.install(
        "bad", fault("segfault", "platform_ids",
                     {"share=" + fragile.library.filename().string(), "share_in=constructor"}));
    machine.install("good");
    const auto story = machine.run({"share " + fragile.library.string(), "list"});
    EXPECT_THAT(story.platforms(), ElementsAre("good")) << kind;
    EXPECT_THAT(story.log, AllOf(HasSubstr("bad.icd is withheld"), HasSubstr("SIGSEGV"))) << kind;
    EXPECT_EQ(fragile.children(), 1U) << kind;
  }
}

// Follows: keeps_ending
TEST(Endings, ADriverThatCrashesOnlyInTheProgramGetsTheCommandThatHidesIt) {
  Machine machine;
  machine.install("picky", fault("abort", "build", {"fault_where=app", "gpus=2"}));
  machine.install("good");
  const auto start = [&] { return machine.start_built("client", {"kernels_everywhere"}).wait(); };
  for (int count = 0; count < 3; ++count) EXPECT_THAT(start().log, Not(HasSubstr("cleat:")));
  EXPECT_EQ(machine.run({"list", "devices"}).log, "");
  const std::string name = target().program("client").filename().string();
  EXPECT_THAT(start().log, HasSubstr("from it: cleat hide picky --for " + name));
  EXPECT_THAT(machine.cleat({"--json"}).remedy_for("keeps ending"),
              EndsWith("hide picky --for " + name));
  EXPECT_EQ(machine.cleat({"hide", "picky", "--for", name}).status, 0);
  const auto story = machine.run({"kernels_everywhere"});
  EXPECT_THAT(story.computed(), ElementsAre("good device"));
  EXPECT_EQ(story.log, "");
}

}  // namespace
}  // namespace harness
