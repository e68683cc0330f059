// Choosing devices with CLEAT_DEVICES, and with the rules hide, prefer and fallback.
#include "harness/machine.h"

namespace harness {
namespace {

// Unset, the order is big0 big1 big2(CPU), small0, host0, fpga0.
struct Devices : Test {
  Strings chosen(const std::string& terms) {
    machine.set("CLEAT_DEVICES", terms);
    const auto story = machine.run({"devices"});
    EXPECT_EQ(story.log, "") << terms;
    return story.devices();
  }

  void write_rules(const std::string& text) const {
    write_file(machine.vendors / "site.rules", text);
  }

  Machine machine;
  const Fake big =
      machine.install("big", {"numbered=1", "gpus=2", "uuid=16", "pci=1", "vendor=Acme Corp"});
  const Fake small =
      machine.install("small", {"numbered=1", "gpus=1", "cpus=0", "unified=1", "pci=10"});
  const Fake host = machine.install("host", {"numbered=1"});
  const Fake fpga = machine.install("fpga", {"numbered=1", "cpus=0", "accelerators=1"});
  const Fake empty = machine.install("empty", {"cpus=0"});

  void SetUp() override { machine.set("OCL_ICD_PLATFORM_SORT", "devices"); }
};

TEST_F(Devices, EachKindOfTermChoosesAndOrders) {
  const std::vector<std::pair<std::string, Strings>> cases = {
      {"", {"big0", "big1", "big2", "small0", "host0", "fpga0"}},
      {"gpu", {"big0", "big1", "small0"}},
      {" IGPU , dGpu : 1", {"small0", "big1"}},
      {"accelerator,cpu", {"fpga0", "big2", "host0"}},
      {"cpu:1,*", {"host0", "big0", "big1", "big2", "small0", "fpga0"}},
      {"1,3,0", {"big1", "big0", "small0"}},
      {"!gpu,!fpga", {"big2", "host0"}},
      {"!acme,*", {"small0", "host0", "fpga0"}},
      {"s*l,custom", {"small0"}},
      {"uuid=GPU-11000000-00", {"big1"}},
      {"GPU-11000000-0000-0000-0000-000000000000,10000000-0000", {"big1", "big0"}},
      {"GPU 1: Big (UUID: GPU-11000000-0000-0000-0000-000000000000)", {"big1"}},
      {"00000000:0A:00.0,02:00.0,0000:01:00", {"small0", "big1", "big0"}},
      {"gpu,!GPU-10,!00000000:0A:00.0,!gone (a, cpu, b)", {"big1"}},
      {"pci=0A:00.0,pci=00000000:02:00", {"small0", "big1"}}};
  for (const auto& [terms, devices] : cases) {
    EXPECT_EQ(chosen(terms), devices) << terms;
    machine.set("CLEAT_PROBE", "off");
    EXPECT_EQ(chosen(terms), devices) << terms;
    machine.unset("CLEAT_PROBE");
  }
}

TEST_F(Devices, PlatformsGoByTheirFirstDeviceAndOneWithNoneIsNotListed) {
  machine.set("CLEAT_DEVICES", "host,gpu");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("host", "big", "small"));
}

TEST_F(Devices, DuplicatesGoByUuidOrAddressAndNeverByName) {
  machine.install("by-uuid", {"gpus=1", "cpus=0", "uuid=17"});
  machine.install("by-address", {"gpus=1", "cpus=0", "pci=1"});
  machine.install("by-name", {"gpus=1", "cpus=0", "device=big0"});
  EXPECT_THAT(chosen("duplicate"), ElementsAre("by-address device", "by-uuid device"));
  EXPECT_THAT(chosen("gpu,!duplicate"), ElementsAre("big0", "big1", "big0", "small0"));
}

TEST_F(Devices, RanksGoRoundTheMatchesAndShareOnePlan) {
  EXPECT_THAT(chosen("gpu:rank"), ElementsAre("big0"));
  const size_t children = big.children();
  const Strings gpus = {"big0", "big1", "small0"};
  size_t rank = 0;
  // Each is an inner launcher to those before it.
  for (const char* name : {"SLURM_LOCALID", "JSM_NAMESPACE_LOCAL_RANK", "PALS_LOCAL_RANKID",
                           "FLUX_TASK_LOCAL_ID", "MPI_LOCALRANKID", "MV2_COMM_WORLD_LOCAL_RANK",
                           "OMPI_COMM_WORLD_LOCAL_RANK", "LOCAL_RANK"}) {
    machine.set(name, std::to_string(++rank));
    EXPECT_THAT(chosen("gpu:rank"), ElementsAre(gpus[rank % 3])) << name;
  }
  EXPECT_EQ(big.children(), children);
}

TEST_F(Devices, RanksAndDuplicatesCountAmongWhatIsLeftAndNumbersAmongAll) {
  machine.install("twin", {"numbered=1", "gpus=1", "cpus=0", "pci=1"});
  EXPECT_THAT(chosen("gpu,!duplicate,!big"), ElementsAre("small0", "twin0"));
  EXPECT_THAT(chosen("gpu:1,!big0"), ElementsAre("big1"));
  for (size_t rank = 0; rank < 4; ++rank) {
    machine.set("LOCAL_RANK", std::to_string(rank));
    EXPECT_THAT(chosen("gpu:rank,!big1,!duplicate"),
                ElementsAre(rank % 2 == 0 ? "big0" : "small0"));
  }
}

TEST_F(Devices, AWholeNameMeansThatDeviceWhateverItContains) {
  machine.set("CLEAT_DRIVERS", "one,other");
  const Variables names_and_neighbours = {
      {"Radeon (navi21, LLVM 15.0.6, DRM 3.49)", "llvmpipe (LLVM 15.0.6, 256 bits)"},
      {"Card, 2, gpu", "Card"},
      {"NVIDIA A10", "NVIDIA A100"},
      {"GPU: slot:1", "slot"}};
  for (const auto& [name, neighbour] : names_and_neighbours) {
    machine.install("one", {"device= " + name});
    machine.install("other", {"device=" + neighbour});
    EXPECT_THAT(chosen(name), ElementsAre(" " + name));
    EXPECT_THAT(chosen(name + ":rank,custom"), ElementsAre(" " + name));
    EXPECT_THAT(chosen("cpu,!" + name), ElementsAre(neighbour));
  }
}

TEST_F(Devices, AnIndexPastTheListGetsAWarningWhoseAdviceWorks) {
  machine.install("rtx", {"device=RTX 4090"});
  const std::string quote = target().windows ? "\"" : "'";
  for (const std::string mark : {"!", ""}) {
    machine.set("CLEAT_DEVICES", mark + "4090");
    EXPECT_THAT(
        lines_of(machine.run({"list"}).log),
        ElementsAre(EndsWith("To mean part of a name, write " + quote + mark + "*4090" + quote)));
  }
  EXPECT_THAT(chosen("*4090"), ElementsAre("RTX 4090"));
  EXPECT_THAT(chosen("!*4090"), SizeIs(6));
  EXPECT_THAT(chosen("!6"), SizeIs(6));
}

TEST_F(Devices, NoMatchGivesNoPlatformAndOneWarning) {
  machine.install("refuses", {"error=-6"});
  for (const std::string terms : {"gpu:3", "!*", "uuid=xyz"}) {
    machine.set("CLEAT_DEVICES", terms);
    const auto story = machine.run({"clGetPlatformIDs 0 0 out"});
    EXPECT_THAT(story.lines(), Contains("clGetPlatformIDs -1001 out=0"));
    EXPECT_THAT(lines_of(story.log),
                ElementsAre(AllOf(HasSubstr("CLEAT_DEVICES=" + terms), HasSubstr("0: big0 (GPU)"),
                                  HasSubstr("5: fpga0 (accelerator)"))));
  }
}

TEST_F(Devices, ATermThatMakesNoSenseIsNamedAndTheOthersHold) {
  machine.set("CLEAT_DEVICES", "gpu:first,host");
  const auto story = machine.run({"devices"});
  EXPECT_THAT(story.devices(), ElementsAre("host0"));
  EXPECT_THAT(story.log, HasSubstr("gpu:first in CLEAT_DEVICES makes no sense"));
}

TEST_F(Devices, EveryWayToADeviceKeepsToTheChoiceAlsoThroughALayer) {
  machine.set("CLEAT_DEVICES", "2,1");
  for (const bool layered : {false, true}) {
    if (layered) machine.set("OPENCL_LAYERS", machine.place("layer", {}, "fake_layer").spelled());
    const auto story =
        machine.run({"ways_to_devices", "clCreateContextFromType 0 0xFFFFFFFF 0 0 err",
                     "clCreateContextFromType 0 1 0 0 err", "clCreateContextFromType 0 8 0 0 err"});
    EXPECT_THAT(story.after("way "), ElementsAre("type1 big2", "type2 big2", "type4 big1",
                                                 "type16 -1", "type0 -31", "gl", "gl big2 big1"));
    EXPECT_EQ(story.after("direct3d "), Strings(target().windows ? 3 : 0, "big2 big1"));
    EXPECT_THAT(story.after("clCreateContextFromType "),
                ElementsAre("object err=0", "object err=0", "null err=-1"));
  }
  EXPECT_THAT(big.journal("app context of "), ElementsAre("2 1", "2", "2 1", "2"));
}

TEST_F(Devices, ACustomDeviceIsOfferedOnlyByItsType) {
  machine.install("dsp", {"numbered=1", "customs=1"});
  EXPECT_THAT(chosen("custom,dsp"), ElementsAre("dsp0"));
  EXPECT_THAT(machine.run({"ways_to_devices"}).after("way type16 "), ElementsAre("dsp1"));
}

TEST_F(Devices, ADriverWithNoChosenDeviceIsNotLoadedYetIsReported) {
  EXPECT_THAT(chosen("igpu"), ElementsAre("small0"));
  const auto story = machine.run({"kernels", "report"});
  EXPECT_THAT(story.computed(), ElementsAre("small"));
  EXPECT_THAT(big.did_in_app(), IsEmpty());
  EXPECT_EQ(story.json("/usable_devices"), "1");
  EXPECT_EQ(story.driver("big.icd", "status"), "skipped");
  EXPECT_EQ(story.driver("big.icd", "platforms/0/devices/1/index"), "1");
  EXPECT_EQ(story.driver("big.icd", "platforms/0/devices/1/offered"), "false");
}

TEST_F(Devices, AStalePlanIsLookedBehindAndThenReplaced) {
  EXPECT_THAT(chosen("accelerator"), ElementsAre("fpga0"));
  fpga.configure({"numbered=1"});
  host.configure({"numbered=1", "cpus=0", "accelerators=1"});
  EXPECT_THAT(chosen("accelerator"), ElementsAre("host0"));
  const size_t loads = big.journal("app constructor").size();
  EXPECT_THAT(chosen("accelerator"), ElementsAre("host0"));
  EXPECT_EQ(big.journal("app constructor").size(), loads);

  big.configure({"numbered=1", "device=new", "vendor=Newcomer"});
  EXPECT_THAT(chosen("newcomer"), ElementsAre("big0"));
}

TEST_F(Devices, ADriverThatWasEmptyInThePlanIsStillAsked) {
  chosen("");
  empty.configure({"numbered=1", "gpus=3", "cpus=0"});
  EXPECT_THAT(chosen("gpu:0"), ElementsAre("empty0"));
}

TEST_F(Devices, DyingOfARareQuestionCostsNoDriver) {
  for (const std::string kind : {"segfault", "hang"}) {
    machine.install("big", fault(kind, "query 4202", {"numbered=1", "gpus=1", "uuid=1"}));
    EXPECT_THAT(chosen("!duplicate,dgpu,igpu"), ElementsAre("big0", "small0"));
    EXPECT_EQ(machine.run({"report"}).driver("big.icd", "status"), "ok");
  }
}

TEST_F(Devices, HideAndPreferComeBeforeTheVariable) {
  machine.set("CLEAT_SKIP_EMPTY", "0");
  write_rules(
      "prefer type=accelerator reason=a\nhide device=big0 reason=busy\n"
      "prefer device=big2 reason=b\nhide platform=host reason=slow");
  EXPECT_THAT(chosen(""), ElementsAre("fpga0", "big2", "big1", "small0"));
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("fpga", "big", "small", "empty"));
  EXPECT_THAT(chosen("2,big0,cpu"), ElementsAre("big1", "big2"));
}

TEST_F(Devices, AllowAndDenyAreJudgedApartFromTheOtherVerbs) {
  write_rules(
      "prefer reason=a\nallow platform=big reason=b\ndeny type=dgpu reason=c\n"
      "deny type=igpu reason=d\nhide type=cpu reason=e\nhide type=gpus reason=f");
  const auto story = machine.run({"devices"});
  EXPECT_THAT(story.devices(), ElementsAre("big0", "big1", "fpga0"));
  EXPECT_THAT(story.log, HasSubstr("site.rules:6: rule ignored: \"gpus\" is not a type"));
  EXPECT_THAT(small.did_in_app(), IsEmpty());
}

TEST(FallbackRule, TheDriverIsLoadedOnlyIfNoOtherHasADevice) {
  for (const std::string condition : {"library=libshipped*", "type=cpu"}) {
    Machine machine;
    const auto shipped = machine.install("shipped");
    const auto gpu = machine.install("gpu", {"gpus=1", "cpus=0"});
    write_file(machine.vendors / "a.rules", "fallback " + condition + " reason=slow");
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu"));
    machine.set("CLEAT_DEVICES", "cpu");
    EXPECT_THAT(machine.run({"list"}).platforms(), IsEmpty());
    machine.unset("CLEAT_DEVICES");
    EXPECT_THAT(shipped.did_in_app(), IsEmpty());
    machine.set("CLEAT_PROBE", "off");
    EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu"));
    gpu.configure({"cpus=0"});
    for (const char* probe : {"off", "auto"}) {
      machine.set("CLEAT_PROBE", probe);
      EXPECT_THAT(machine.run({"kernels"}).computed(), ElementsAre("shipped"));
    }
  }
}

TEST(FallbackRule, AHiddenDeviceOrOneThatFailsTheCheckDoesNotCount) {
  Machine machine;
  machine.install("shipped");
  machine.install("gpu", {"gpus=1", "cpus=0", "wrong_result=1"});
  write_file(machine.vendors / "a.rules", "fallback platform=shipped reason=slow");
  const auto story = machine.run({"check", "kernels"});
  EXPECT_THAT(story.lines(), Contains("devices 1"));
  EXPECT_THAT(story.computed(), ElementsAre("shipped"));
  write_file(machine.vendors / "b.rules", "hide type=gpu reason=broken");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("shipped"));
}

TEST(Arguments, AreTheDriversToJudgeAlsoWhereDevicesAreChosen) {
  Machine machine;
  machine.install("driver", {"gpus=1"});
  machine.set("CLEAT_DEVICES", "gpu");
  // Java passes CL_DEVICE_TYPE_ALL so.
  EXPECT_THAT(machine.run({"clGetDeviceIDs 0 0xFFFFFFFFFFFFFFFF 0 0 out"}).lines(),
              Contains("clGetDeviceIDs 0 out=1"));
}

}  // namespace
}  // namespace harness
