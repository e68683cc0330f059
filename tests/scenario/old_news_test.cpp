// One program's circumstances must not be served to the next.
#include "harness/machine.h"

namespace harness {
namespace {

struct OldNews : Test {
  OldNews() { machine.set("OCL_ICD_PLATFORM_SORT", "devices"); }

  // Leaves a plan that was made while FAKE_TROUBLE was set, which is no part of its key.
  Fake install_after_trouble(const std::string& kind, Options more = {}) {
    more.insert(more.end(), {"gpus=1", "fault_if=FAKE_TROUBLE"});
    Fake gpu = machine.install("gpu", fault(kind, "platform_ids", more));
    machine.set("FAKE_TROUBLE", "1");
    machine.run({"list"});
    machine.unset("FAKE_TROUBLE");
    return gpu;
  }

  void expect_warm(const Strings& computed) const {
    const auto story = machine.run({"kernels", "report"});
    EXPECT_EQ(story.computed(), computed);
    EXPECT_EQ(story.json("/loader/rehearsal"), "cached");
    EXPECT_EQ(story.driver("gpu.icd", "status"), "ok");
    EXPECT_EQ(story.log, "");
  }

  Machine machine;
};

class OldTrouble : public OldNews, public WithParamInterface<const char*> {};

TEST_P(OldTrouble, NeitherWithholdsNorDemotes) {
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1500");
  machine.install("cpu");
  install_after_trouble(GetParam());
  expect_warm({"gpu", "cpu"});
}

INSTANTIATE_TEST_SUITE_P(OldNews, OldTrouble, Values("segfault", "exit", "hang", "empty"),
                         [](const auto& test) { return test.param; });

TEST_F(OldNews, OneProgramsSurvivalDoesNotClearTheDoubt) {
  install_after_trouble("abort");
  expect_warm({"gpu"});
  machine.set("FAKE_TROUBLE", "1");
  Strings other = target().launcher;
  const fs::path copy = machine.app / ("other" + target().program_suffix);
  other.push_back(Machine::copy(target().program("client"), copy).string());
  other.emplace_back("list");
  EXPECT_THAT(machine.execute(other).log, HasSubstr("gpu.icd is withheld"));
}

TEST_F(OldNews, AClashHasToBeSeenAgain) {
  machine.install(
      "cpu", fault("abort", "constructor", {"mark=x", "fault_after=y", "fault_if=FAKE_TROUBLE"}));
  install_after_trouble("abort", {"mark=y", "fault_after=x"});
  expect_warm({"gpu", "cpu"});
}

TEST_F(OldNews, SkipEmptyGoesByWhatADriverSaysNow) {
  machine.set("CLEAT_SKIP_EMPTY", "1");
  machine.install("cpu");
  install_after_trouble("empty");
  expect_warm({"gpu", "cpu"});
}

TEST_F(OldNews, AnEmptyVariableIsNotAnUnsetOne) {
  machine.set("CLEAT_SKIP_EMPTY", "1");
  machine.install("cpu");
  machine.install("gpu",
                  fault("empty", "platform_ids", {"gpus=1", "fault_if=CUDA_VISIBLE_DEVICES"}));
  machine.set("CUDA_VISIBLE_DEVICES", "");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("cpu"));
  machine.unset("CUDA_VISIBLE_DEVICES");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu", "cpu"));
}

TEST_F(OldNews, RulesJudgeWhatTheDriverSaysNow) {
  write_file(machine.vendors / "site.rules", "deny device=gpu* reason=no");
  machine.install("cpu");
  install_after_trouble("empty");
  const auto story = machine.run({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("cpu"));
  EXPECT_EQ(story.driver("gpu.icd", "status"), "denied");
}

}  // namespace
}  // namespace harness
