// clChooseDeviceCLEAT from several threads, and again and again.
#include "harness/machine.h"

namespace harness {
namespace {

struct ChoosingHost : Test {
  Machine machine;
  const Fake cpu = machine.install("cpu", {"no_journal=1"});
};

TEST_F(ChoosingHost, ThreadsThatChooseAtOnceAllGetTheDeviceThatWorks) {
  machine.install("gpu", {"gpus=1", "cpus=0", "wrong_result=1", "no_journal=1"});
  for (int start = 0; start < 3; ++start) {
    EXPECT_THAT(
        machine.run_client("choosing_host", {"together", "gpu,cpu", "0", "0", "60000", "60000"})
            .after("chose "),
        AllOf(SizeIs(4), Each("cpu device")));
  }
}

// A sanitizer has a heap of its own, and finds leaks by itself.
TEST_F(ChoosingHost, ChoosingAgainAndAgainLeaksNothing) {
  machine.set("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0");  // or freed blocks count as used
  const auto growth = [&](const char* limit) {
    return std::stoi(
        machine.run_client("choosing_host", {"again", "cpu", limit}).after("grew ").at(0));
  };
  EXPECT_LT(growth("0"), 1000) << "in 200 calls";
  machine.install("slow", fault("hang", "constructor", {"no_journal=1"}));
  EXPECT_LT(growth("1"), 1000) << "in 200 calls that ran out of time";
}

TEST_F(ChoosingHost, AThreadKeepsToItsOwnLimitWhileAnotherWaitsForAChild) {
  machine.set("CLEAT_PROBE_TIMEOUT_MS", "1000000");  // a wait for that would outlast the test
  machine.install("slow", {"gate=constructor"});
  const auto story = machine.run_client("choosing_host", {"behind", "cpu", "200"});
  EXPECT_THAT(story.after("chose "), ElementsAre("-1"));
  EXPECT_THAT(story.platforms(), ElementsAre("cpu", "slow"));
}

}  // namespace
}  // namespace harness
