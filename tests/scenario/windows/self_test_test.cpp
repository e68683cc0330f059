// The self-test's script under Wine. CI runs all of its scenarios apart from this.
#include "harness/machine.h"

namespace harness {
namespace {

struct WindowsSelfTest : Test {
  WindowsSelfTest() {
    fs::create_directories(folder.parent_path());
    machine.tool({"cmake", "-E", "chdir", folder.parent_path(), "cmake", "-E", "tar", "xf",
                  target().build / "cleat-self-test.zip"});
  }

  Story run(const Strings& arguments) const {
    Strings command = {"wine",
                       "cmd",
                       "/c",
                       "set",
                       "TEMP=" + temporary + "&&",
                       "set",
                       "TMP=" + temporary + "&&",
                       target().spell(folder / "self-test.cmd")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return machine.execute(command);
  }

  Machine machine;
  const fs::path folder = machine.root / "Caf\u00E9\u65E5/cleat-self-test";
  const std::string temporary = target().spell(folder.parent_path());
  const std::string one_scenario = "--gtest_filter=Calls.EverySlotIsReachedWithItsArguments";
};

TEST_F(WindowsSelfTest, ItPassesUnderFoldersWithAccentsAndSaysWhatItCounted) {
  const auto story = run({one_scenario});
  EXPECT_EQ(story.status, 0) << read_file(folder / "cleat-self-test.txt");
  EXPECT_THAT(story.out,
              AllOf(HasSubstr("1 of 1 scenarios passed"), HasSubstr("The self-test passed")));
}

TEST_F(WindowsSelfTest, ItFailsIfTheScenariosHaveNotRun) {
  EXPECT_THAT(run({"--gtest_filter=NoSuch.Scenario"}).out, HasSubstr("The self-test FAILED"));
  EXPECT_THAT(run({one_scenario, "--gtest_list_tests"}).out, HasSubstr("The self-test FAILED"));
  machine.set("GTEST_FILTER", one_scenario.substr(one_scenario.find('=') + 1));
  EXPECT_THAT(run({}).out, HasSubstr("The self-test FAILED"));
  Machine::copy(target().program("fallback"), folder / "testing/scenarios.exe");
  Machine::place_loader(folder / "testing");
  EXPECT_THAT(run({}).out, HasSubstr("The self-test FAILED")) << "it exits with 0";
}

}  // namespace
}  // namespace harness
