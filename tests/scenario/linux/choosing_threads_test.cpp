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

}  // namespace
}  // namespace harness
