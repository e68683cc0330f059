// What outlasts a login, and that it never costs a device.
#include "harness/machine.h"

namespace harness {
namespace {

struct Lasting : Test {
  Lasting() { machine.log_in("first"); }

  Story after_new_login(const Strings& commands) {
    machine.log_in("login" + std::to_string(++logins));
    return machine.run(commands);
  }

  Machine machine;
  int logins = 0;
};

TEST_F(Lasting, AHealthyPlanServesTheNextLoginUntilADriverChanges) {
  const auto good = machine.install("good");
  machine.install("empty", {"cpus=0"});
  machine.run({"list"});
  const auto story = after_new_login({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("good"));
  EXPECT_EQ(story.json("/loader/rehearsal"), "cached");
  EXPECT_EQ(story.log, "");
  EXPECT_EQ(good.children(), 1);

  machine.install("good", fault("abort", "platform_ids"));
  EXPECT_THAT(after_new_login({"list"}).platforms(), ElementsAre("empty"));
}

TEST_F(Lasting, ADeathDoesNot) {
  const auto driver = machine.install("mended", fault("abort", "platform_ids"));
  machine.run({"list"});
  driver.configure({});
  const auto story = after_new_login({"list", "report"});
  EXPECT_THAT(story.platforms(), ElementsAre("mended"));
  EXPECT_EQ(story.json("/loader/rehearsal"), "fresh");
}

TEST_F(Lasting, AGpuThatWasAwayIsOfferedFirstAndChosenOnceItIsBack) {
  for (const char* choice : {"", "gpu"}) {
    machine.install("cpu");
    const auto gpu = machine.install("gpu", {"cpus=0"});
    machine.set("OCL_ICD_PLATFORM_SORT", "devices");
    machine.set("CLEAT_DEVICES", choice);
    after_new_login({"list"});
    gpu.configure({"cpus=0", "gpus=1"});
    EXPECT_EQ(machine.run({"devices"}).devices().at(0), "gpu device");
    EXPECT_EQ(after_new_login({"devices"}).devices().at(0), "gpu device");
  }
}

TEST_F(Lasting, TheReportHasNoDeviceThatHasGone) {
  const auto gpu = machine.install("gpu", {"cpus=0", "gpus=1"});
  machine.install("cpu");
  EXPECT_THAT(machine.run({"report"}).lines(), Contains("devices 2"));
  gpu.configure({"cpus=0"});
  EXPECT_THAT(machine.run({"report"}).lines(), Contains("devices 1"));
}

TEST_F(Lasting, AChecksResultHoldsAtTheNextLoginAndInACronJobUntilACheckPasses) {
  const auto bad = machine.install("bad", fault("segfault", "build"));
  machine.install("good");
  machine.run({"check"});
  EXPECT_THAT(after_new_login({"kernels"}).computed(), ElementsAre("good"));
  if (!target().windows) {
    machine.unset("XDG_RUNTIME_DIR");
    machine.set_paths("TMPDIR", {machine.root});
    EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("good"));
  }

  bad.configure({});
  after_new_login({"check"});
  const size_t trials = bad.children();
  EXPECT_THAT(after_new_login({"kernels"}).computed(), ElementsAre("bad", "good"));
  EXPECT_EQ(bad.children(), trials);
}

}  // namespace
}  // namespace harness
