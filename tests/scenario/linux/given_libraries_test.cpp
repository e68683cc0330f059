// A child opens only those of the program's libraries that replace something of the driver's.
#include <csignal>

#include "harness/machine.h"

namespace harness {
namespace {

struct GivenLibraries : Test {
  // Runs a program whose library keeps a log and a PID file, which must stay whole.
  Story run_keeping_files(Strings commands) const {
    commands.insert(commands.begin(), "share " + target().library("file_keeper").string());
    Story story = machine.run(commands);
    EXPECT_EQ(read_file(machine.root / "program.log"), "loaded\nunloaded\n");
    return story;
  }

  void end_a_program_in(const Fake& driver, const Strings& commands) const {
    driver.configure(fault("abort", "platform_ids", {"fault_where=app"}));
    EXPECT_EQ(machine.start_built("client", commands).wait().status, 128 + SIGABRT);
    driver.configure({});
  }

  Machine machine;
};

TEST_F(GivenLibraries, ChoosingADeviceLeavesTheProgramsFilesAlone) {
  const auto driver = machine.install("good");
  EXPECT_THAT(run_keeping_files({"choose 0 *"}).after("chose "), ElementsAre("good device"));
  EXPECT_THAT(driver.journal("child build"), SizeIs(1));
}

TEST_F(GivenLibraries, SoDoACheckAndTheTrialOfADriverThatCrashes) {
  machine.install("bad", fault("segfault", "platform_ids"));
  machine.install("good");
  EXPECT_THAT(run_keeping_files({"kernels"}).computed(), ElementsAre("good"));
  EXPECT_THAT(run_keeping_files({"check"}).out, HasSubstr("SIGSEGV"));
}

TEST_F(GivenLibraries, SoDoesTheTrialAfterItsOwnEndingIfItSharesOnlyWeakSymbols) {
  const auto driver = machine.install("good", {}, "fake_driver_with_helper");
  Machine::copy(target().library("helper"), driver.folder() / "libhelper.so");
  end_a_program_in(driver, {"list"});
  const size_t children = driver.children();
  EXPECT_THAT(run_keeping_files({"kernels"}).computed(), ElementsAre("good"));
  EXPECT_EQ(driver.children(), children + 1);
}

TEST_F(GivenLibraries, ADriverThatNeedsASymbolOfSuchALibraryIsOfferedWithoutIt) {
  machine.install("underlinked",
                  fault("segfault", "platform_ids", {"fault_unless_symbol=host_hook"}));
  EXPECT_THAT(run_keeping_files({"kernels"}).computed(), ElementsAre("underlinked"));
}

// As a driver does with its compiler. Only the program has a library of that name.
TEST_F(GivenLibraries, OneThatTheDriverOpensByNameIsGiven) {
  const auto driver = machine.install("needy", fault("abort", "build",
                                                     {"share=libhelper.so", "share_in=build",
                                                      "fault_unless_symbol=helper_at_once"}));
  const auto story = machine.run({"open " + target().library("helper").string(), "choose 0 *"});
  EXPECT_THAT(story.after("chose "), ElementsAre("needy device"));
  EXPECT_THAT(driver.journal("child build"), SizeIs(2)) << "the first child shows what it needs";
}

TEST_F(GivenLibraries, SoIsAnotherCopyOfOneThatItGetsFromTheSearchPath) {
  const auto driver = machine.install("d", {}, "fake_driver_with_helper");
  machine.tool({"patchelf", "--remove-rpath", driver.library});
  machine.search_first(
      Machine::copy(target().library("helper"), machine.root / "usual/libhelper.so").parent_path());
  const std::string open = "open " + target().library("helper_crashing_in_build").string();
  EXPECT_THAT(machine.run({open, "choose 0 *"}).after("chose "), ElementsAre("-1"));
}

TEST_F(GivenLibraries, OneThatIsGivenIsNotUnloadedAndTheDriverStillTidiesUp) {
  const fs::path keeper = target().library("file_keeper");
  machine.install("d", fault("abort", "constructor",
                             {"share=" + keeper.filename().string(), "share_in=constructor",
                              "fault_unless_symbol=host_hook", "lock_file=1"}));
  const auto story = machine.run({"open " + keeper.string(), "list"});
  EXPECT_THAT(story.platforms(), ElementsAre("d"));
  EXPECT_THAT(read_file(machine.root / "program.log"), EndsWith("unloaded\n"));
}

}  // namespace
}  // namespace harness
