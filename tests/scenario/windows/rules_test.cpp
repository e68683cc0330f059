// Paths in rules, variables and commands under Wine, and the manual's own examples of rules.
#include <regex>

#include "harness/machine.h"

namespace harness {
namespace {

struct WindowsRules : Test {
  void SetUp() override {
    ASSERT_TRUE(target().windows) << "set CLEAT_TEST_WINE to the folder of a MinGW build";
  }

  // As an application ships one, beside its DLL.
  void ship_cpu_driver() {
    const Fake cpu{"shipped", Machine::copy(target().library("fake_driver"),
                                            machine.app / "vendors/pocl/cpu.dll")};
    cpu.configure({});
    write_file(machine.app / "vendors/shipped.icd", "pocl/cpu.dll");
    machine.unset("OCL_ICD_VENDORS");
  }

  Machine machine;
};

Strings rules_shown_in(const fs::path& page) {
  Strings rules = lines_of(read_file(target().source / page));
  const std::regex rule(R"((allow|deny|hide|prefer|fallback) +\w+[=<>].*)");
  std::erase_if(rules, [&](const std::string& line) { return !std::regex_match(line, rule); });
  return rules;
}

TEST_F(WindowsRules, TheShippedDriverOfTheGuideAndTheExampleIsAFallback) {
  ship_cpu_driver();
  const auto gpu = machine.place("gpu", {"gpus=1", "cpus=0"});
  for (const char* page : {"docs/guides/shipping.md", "examples/fallback.rules"}) {
    std::string text;
    for (const auto& rule : rules_shown_in(page)) text += rule + "\r\n";
    write_file(machine.app / "vendors/shipped.rules", text);
    machine.set_paths("OCL_ICD_FILENAMES", {gpu.library});
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu")) << page;
    machine.unset("OCL_ICD_FILENAMES");
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("shipped")) << page;
  }
}

TEST_F(WindowsRules, EveryRuleOfTheManualIsReadAndTheSitesExampleHolds) {
  machine.install("old", {"vendor=NVIDIA Corporation", "driver_version=470.1"});
  machine.install("good");
  std::string text;
  for (const char* page : {"docs/configuration.md", "docs/guides/clusters.md"}) {
    ASSERT_THAT(rules_shown_in(page), Not(IsEmpty())) << page;
    for (const auto& rule : rules_shown_in(page)) text += rule + "\r\n";
  }
  write_file(machine.vendors / "site.rules", text);
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_THAT(story.log, Not(HasSubstr("ignored")));
}

TEST_F(WindowsRules, EitherSeparatorServesInAnyPath) {
  machine.install("good");
  const auto other = machine.install("other");
  for (const std::string separator : {"/", "\\"}) {
    const auto spelt = [&](const std::string& path) {
      return std::regex_replace(path, std::regex(R"([/\\])"), separator);
    };
    for (const auto& rule :
         {"deny library=" + spelt("*/other/*"), "deny library=" + spelt(other.spelled()),
          "deny platform=other program=" + spelt("*/app/client")}) {
      write_file(machine.vendors / "site.rules", rule);
      EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good")) << rule;
    }
    fs::remove(machine.vendors / "site.rules");
    machine.set("CLEAT_DRIVERS", spelt("!*/drivers/other/*"));
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good")) << separator;
    machine.unset("CLEAT_DRIVERS");
  }
}

}  // namespace
}  // namespace harness
