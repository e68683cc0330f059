// Drivers whose own libraries the dynamic linker does not give them.
#include "harness/machine.h"

namespace harness {
namespace {

struct Repair : Test {
  Fake install_with_helper(const std::string& helper = "helper") const {
    Fake driver = machine.install("driver", {}, "fake_driver_with_helper");
    Machine::copy(target().library(helper), driver.folder() / "libhelper.so");
    return driver;
  }

  Fake install_with_sibling(const std::string& step) const {
    Fake driver = machine.install("driver", {"sibling=libhelper.so", "sibling_in=" + step});
    Machine::copy(target().library("helper"), driver.folder() / "libhelper.so");
    return driver;
  }

  fs::path shadow_with(const std::string& helper) {
    machine.search_first(machine.root / "compiler");
    return Machine::copy(target().library(helper), machine.root / "compiler/libhelper.so");
  }

  void remove_runpath(const fs::path& library) const {
    machine.tool({"patchelf", "--remove-rpath", library});
  }

  // Returns the warm start's story.
  Story expect_working(const Fake& driver, const std::string& status,
                       const std::string& client = "client") const {
    Story story;
    size_t children = 0;
    for (const char* origin : {"fresh", "cached"}) {
      children = driver.children();
      story = machine.run_client(client, {"kernels", "report"});
      EXPECT_THAT(story.computed(), Contains("driver"));
      EXPECT_EQ(story.driver("driver.icd", "status"), status);
      EXPECT_EQ(story.json("/loader/rehearsal"), origin);
      EXPECT_EQ(story.log, "");
    }
    EXPECT_EQ(driver.children(), children);
    return story;
  }

  Machine machine;
};

// A sanitizer wraps dlopen by itself, and nothing can be preloaded ahead of it.
class WrappedDlopen : public Repair, public WithParamInterface<const char*> {};

TEST_P(WrappedDlopen, TheSiblingIsPreloaded) {
  const auto driver = install_with_sibling(GetParam());
  if (!target().sanitized) machine.set("LD_PRELOAD", target().library("dlopen_wrapper"));
  const auto story = expect_working(driver, "repaired");
  EXPECT_EQ(story.driver("driver.icd", "reason"),
            "preloaded " + (driver.folder() / "libhelper.so").string());

  machine.set("CLEAT_PROBE", "off");
  EXPECT_NE(machine.start_built("client", {"kernels"}).wait().status, 0) << "the fault is not real";
}

TEST_P(WrappedDlopen, ASanitizedApplicationIsServedToo) {
  expect_working(install_with_sibling(GetParam()), "repaired",
                 target().sanitized ? "client" : "asan_client");
}

INSTANTIATE_TEST_SUITE_P(Repair, WrappedDlopen, Values("platform_ids", "build"),
                         [](const auto& test) { return test.param; });

class Shadowed : public Repair, public WithParamInterface<const char*> {};

TEST_P(Shadowed, TheDriverGetsItsOwnCopy) {
  const auto driver = install_with_helper();
  const fs::path shadow = shadow_with(GetParam());
  const auto story = expect_working(driver, "repaired");
  EXPECT_THAT(story.driver("driver.icd", "reason"), EndsWith("in place of " + shadow.string()));
  EXPECT_THAT(driver.did_in_app(), IsSupersetOf({"helper 1", "helper_in_build 1"}));
}

TEST_P(Shadowed, AlsoBesideADriverThatWorks) {
  const auto driver = install_with_helper();
  machine.install("gpu", {"gpus=1"});
  shadow_with(GetParam());
  EXPECT_THAT(expect_working(driver, "repaired").computed(), ElementsAre("gpu", "driver"));
}

INSTANTIATE_TEST_SUITE_P(Repair, Shadowed,
                         Values("helper_without_data", "helper_without_at_once",
                                "helper_without_in_build", "helper_useless", "helper_crashing"),
                         [](const auto& test) { return test.param; });

TEST_F(Repair, ASiblingThatIsShadowedOnlyInTheBuildIsPreloadedAfterACheckOrTwoCrashes) {
  install_with_sibling("build");
  shadow_with("helper_crashing");
  for (const bool checks : {true, false}) {
    fs::remove_all(machine.cache);
    for (int start = 0; start < 2; ++start) {
      machine.start_built("client", {checks ? "check" : "kernels"}).wait();
    }
    const auto story = machine.run({"kernels", "report"});
    EXPECT_THAT(story.computed(), ElementsAre("driver"));
    EXPECT_EQ(story.driver("driver.icd", "status"), "repaired");
  }
}

TEST_F(Repair, DependenciesBesideTheDriverArePreloadedDeepestFirst) {
  const auto driver = install_with_helper("helper_with_deep");
  Machine::copy(target().library("deep"), driver.folder() / "libdeep.so");
  remove_runpath(driver.library);
  remove_runpath(driver.folder() / "libhelper.so");
  const auto story = expect_working(driver, "repaired");
  EXPECT_THAT(story.driver("driver.icd", "reason"),
              MatchesRegex("preloaded .*/libdeep.so; preloaded .*/libhelper.so"));
  EXPECT_THAT(driver.did_in_app(), Contains("helper 7"));
}

TEST_F(Repair, AWorkingOverrideStaysInForce) {
  const auto driver = install_with_helper();
  shadow_with("helper_newer");
  expect_working(driver, "ok");
  EXPECT_THAT(driver.did_in_app(), AllOf(Contains("helper 2"), Not(Contains("helper 1"))));
}

TEST_F(Repair, AWorkingOverrideSurvivesTheRepairOfAnotherLibrary) {
  const auto driver = install_with_helper("helper_with_deep");
  Machine::copy(target().library("deep"), driver.folder() / "libdeep.so");
  Machine::copy(target().library("deep"), machine.root / "compiler/libdeep.so");
  shadow_with("helper_crashing");
  EXPECT_THAT(expect_working(driver, "repaired").driver("driver.icd", "reason"),
              Not(HasSubstr("libdeep")));
}

TEST_F(Repair, OnCrashRepairsAtTheStartAfterOneThatFoundNoDevice) {
  const auto driver = install_with_helper();
  shadow_with("helper_useless");
  machine.set("CLEAT_PROBE", "on-crash");
  EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
  EXPECT_EQ(driver.children(), 0);
  expect_working(driver, "repaired");
}

// A later driver makes another copy global, which only a lazily bound call can reach.
TEST_F(Repair, OnCrashBindsLazilyUntilThatHasEndedAProgramTwice) {
  install_with_helper();
  const fs::path other = Machine::copy(target().library("helper_crashing_in_build"),
                                       machine.root / "other/libother.so");
  machine.tool({"patchelf", "--set-soname", "libother.so", other});
  machine.install("sharing", {"share=" + other.string(), "share_in=device_ids"});
  machine.set("CLEAT_PROBE", "on-crash");
  for (int start = 0; start < 2; ++start) {
    EXPECT_THAT(machine.start_built("client", {"kernels"}).wait().after("computed "), IsEmpty());
  }
  for (int start = 0; start < 3; ++start) {
    EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("driver", "sharing"));
  }
}

TEST_F(Repair, AHealthyDriverGetsNoPreload) { expect_working(install_with_helper(), "ok"); }

// Follows: shadowed
TEST_F(Repair, StrictModeExplainsInsteadAndItsRemedyCures) {
  const auto driver = install_with_helper();
  const fs::path shadow = shadow_with("helper_without_data");
  machine.set("CLEAT_STRICT", "1");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), IsEmpty());
  EXPECT_THAT(story.driver("driver.icd", "reason"),
              AllOf(StartsWith(shadow.string() + " shadows"), EndsWith("lacks helper_data")));
  EXPECT_THAT(story.driver("driver.icd", "remedy"),
              EndsWith("LD_LIBRARY_PATH=" + driver.folder().string()));
  machine.search_first(driver.folder());
  expect_working(driver, "ok");
}

// Follows: needs_library_path
TEST_F(Repair, ASiblingWithoutItsSonameIsExplainedAndTheRemedyCures) {
  const auto driver = install_with_helper();
  remove_runpath(driver.library);
  machine.tool({"patchelf", "--set-soname", "libother.so", driver.folder() / "libhelper.so"});
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), IsEmpty());
  EXPECT_THAT(story.log, HasSubstr("LD_LIBRARY_PATH=" + driver.folder().string()));
  machine.search_first(driver.folder());
  expect_working(driver, "ok");
}

TEST_F(Repair, ACopyThatTheApplicationHoldsIsNotReplacedAndCannotCrashIt) {
  const auto driver = install_with_helper();
  const fs::path shadow = shadow_with("helper_crashing");
  const auto story = machine.run({"open " + shadow.string(), "list"});
  EXPECT_THAT(story.platforms(), IsEmpty());
  EXPECT_THAT(story.log,
              AllOf(HasSubstr("already has " + shadow.string()),
                    HasSubstr("LD_PRELOAD=" + driver.folder().string() + "/libhelper.so")));
  EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("driver"));
}

TEST_F(Repair, AnotherDriverHoldingTheWrongCopyIsLoadedSecond) {
  machine.install("a", {"sibling=libhelper.so", "sibling_in=platform_ids"});
  const auto driver = install_with_helper();
  shadow_with("helper_useless");
  EXPECT_THAT(expect_working(driver, "repaired").computed(), ElementsAre("a", "driver"));
}

TEST_F(Repair, AClashIsVoidWhereItsWinnerCannotLoad) {
  install_with_helper().configure(fault("abort", "constructor", {"mark=llvm", "fault_after=llvm"}));
  machine.install("rival", fault("abort", "constructor", {"mark=llvm", "fault_after=llvm"}));
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("driver"));
  const std::string hold_a_bad_helper = "open " + target().library("helper_without_data").string();
  EXPECT_THAT(machine.run({hold_a_bad_helper, "kernels"}).computed(), ElementsAre("rival"));
}

TEST_F(Repair, AMissingSymbolIsNamed) {
  install_with_helper("helper_without_data");
  EXPECT_EQ(machine.run({"report"}).driver("driver.icd", "reason"),
            "the symbol helper_data, needed by libdriver.so, is undefined");
}

TEST_F(Repair, ATruncatedDependencyIsSurvivedAndNamed) {
  const auto driver = install_with_helper();
  fs::resize_file(driver.folder() / "libhelper.so", 4200);
  machine.install("good");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("good"));
  EXPECT_THAT(story.driver("driver.icd", "reason"), HasSubstr("libhelper.so is truncated"));
}

TEST_F(Repair, ReplacingADependencyTakesEffectInEitherDirection) {
  const auto linked = install_with_helper();
  machine.install("opener", {"sibling=" + (machine.root / "plugins/libplugin.so").string(),
                             "sibling_in=platform_ids"});
  for (const char* helper : {"helper", "helper_crashing", "helper"}) {
    Machine::copy(target().library(helper), linked.folder() / "libhelper.so");
    Machine::copy(target().library("helper"), machine.root / "plugins/libplugin.so");
    EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(helper == std::string("helper") ? 2 : 1))
        << helper;
  }
  // This one is known only from the child's last records.
  for (const char* helper : {"helper_crashing", "helper"}) {
    Machine::copy(target().library(helper), machine.root / "plugins/libplugin.so");
    EXPECT_THAT(machine.run({"list"}).platforms(), SizeIs(helper == std::string("helper") ? 2 : 1))
        << helper;
  }
}

TEST_F(Repair, ALibraryThatAppearsOnTheSearchPathMakesTheCacheCold) {
  const auto driver = install_with_helper();
  machine.search_first(machine.root / "compiler");
  expect_working(driver, "ok");
  write_file(machine.root / "compiler/unrelated.txt", "");
  EXPECT_EQ(machine.run({"report"}).json("/loader/rehearsal"), "cached");
  Machine::copy(target().library("helper_crashing"), machine.root / "compiler/libhelper.so");
  expect_working(driver, "repaired");
}

}  // namespace
}  // namespace harness
