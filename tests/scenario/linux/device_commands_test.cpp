// `cleat devices`, `cleat check --require` and the options of `cleat run`.
#include "harness/machine.h"

namespace harness {
namespace {

struct DeviceCommands : Test {
  Machine machine;
  const Fake big = machine.install("big", {"numbered=1", "gpus=2", "uuid=16", "pci=1"});
  const Fake small =
      machine.install("small", {"numbered=1", "gpus=1", "cpus=0", "unified=1", "pci=10"});
  const Fake host = machine.install("host", {"numbered=1"});
  const Fake fpga = machine.install("fpga", {"numbered=1", "cpus=0", "accelerators=1"});
};

TEST_F(DeviceCommands, TheTableSaysWhatRemovedEachDevice) {
  write_file(machine.vendors / "site.rules", "hide device=fpga0 reason=reserved");
  machine.set("CLEAT_DEVICES", "gpu,!big1");
  const auto table = machine.cleat({"devices"});
  EXPECT_EQ(table.status, 0);
  EXPECT_THAT(
      table.lines(),
      ElementsAre(
          MatchesRegex("Index +Type +Name +Platform +Driver +Memory +UUID +PCI +Offered"),
          MatchesRegex(
              "0 +GPU +big0 +big +1.0 +8192 MiB +10000000-0000-0000-0000-0{12} +0000:01:00.0 +yes"),
          MatchesRegex("1 .* no: it is removed by !big1 .*"),
          MatchesRegex("2 +CPU .* no: no term .*"), MatchesRegex("3 +iGPU .* - +0000:0a:00.0 +yes"),
          StartsWith("4 "), MatchesRegex("- +accelerator .*site.rules:1: reserved")));
  const auto json = machine.cleat({"devices", "--json"});
  EXPECT_EQ(json.json("/devices/1/pci"), "0000:02:00.0");
  EXPECT_EQ(json.json("/devices/1/memory"), "8589934592");
  EXPECT_THAT(json.json("/devices/1/removed_by"), HasSubstr("!big1"));
  EXPECT_EQ(json.json("/devices/5/index"), "null");
}

TEST_F(DeviceCommands, ACheckCanRequireDevicesThatWork) {
  const auto status = [&](const std::string& terms) {
    return machine.cleat({"check", "--require", terms}).status;
  };
  EXPECT_EQ(status("gpu:2,igpu,pci=02:00.0"), 0);
  EXPECT_EQ(status("gpu:3"), 1);
  EXPECT_EQ(status("gpu:x"), 2);
  small.configure({"gpus=1", "cpus=0", "wrong_result=1"});
  const auto story = machine.cleat({"check", "--require", "cpu,gpu:2"});
  EXPECT_EQ(story.status, 1);
  EXPECT_THAT(lines_of(story.log), Contains("cleat: gpu:2 matches no device that works"));
}

TEST_F(DeviceCommands, RunPassesOptionsArgumentsAndTheStatusOn) {
  machine.unset("LD_LIBRARY_PATH");
  machine.set("ASAN_OPTIONS", "verify_asan_link_order=0");
  const auto story = machine.cleat({"run", "--devices", "cpu", "--drivers=!big",
                                    target().program("client"), "devices", "--json"});
  EXPECT_THAT(expect_cleat_answered(story).devices(), ElementsAre("host0"));
  EXPECT_THAT(story.lines(), Contains("--json"));
  EXPECT_EQ(machine.cleat({"run", "--", "sh", "-c", "exit 7"}).status, 7);
  EXPECT_EQ(machine.cleat({"run", "no-such-program"}).status, 127);
  EXPECT_EQ(machine.cleat({"run"}).status, 2);
}

}  // namespace
}  // namespace harness
