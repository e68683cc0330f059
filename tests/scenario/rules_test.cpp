// Rules by program, UUID and address, and those that an application ships.
#include "harness/machine.h"

namespace harness {
namespace {

TEST(DeviceRules, AnAddressOrAUuidTellsCardsOfOneNameApart) {
  Machine machine;
  machine.install("card", {"numbered=1", "gpus=4", "cpus=0", "uuid=16", "pci=1"});
  const auto denied = machine.install("denied", {"uuid=32"});
  write_file(machine.vendors / "site.rules",
             "hide pci=00000000:01:00.0 reason=a\nhide uuid=GPU-11000000-0000 reason=b\n"
             "prefer pci=4:0 reason=c\ndeny uuid=20 reason=d\nhide uuid=xyz reason=e\n"
             "hide pci= reason=f");
  for (const char* probe : {"auto", "off"}) {
    EXPECT_THAT(denied.did_in_app(), IsEmpty());
    machine.set("CLEAT_PROBE", probe);
    const auto story = machine.run({"devices"});
    EXPECT_THAT(story.devices(), ElementsAre("card3", "card2"));
    EXPECT_THAT(
        lines_of(story.log),
        ElementsAre(HasSubstr(":5: rule ignored: \"xyz\" is not a UUID"), HasSubstr(":6: ")));
  }
}

TEST(DeviceRules, OneProgramsDenialDoesNotReachAnotherThroughThePlan) {
  for (const std::string condition : {"library=libgpu*", "type=gpu"}) {
    Machine machine;
    machine.install("cpu");
    machine.install("gpu", {"gpus=1", "cpus=0"});
    write_file(machine.vendors / "site.rules", "deny program=CLIENT " + condition + " reason=no");
    Strings other = target().launcher;
    const fs::path copy = machine.app / ("other" + target().program_suffix);
    other.push_back(Machine::copy(target().program("client"), copy).string());
    other.emplace_back("list");
    for (int round = 0; round < 2; ++round) {
      EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("cpu"));
      EXPECT_THAT(machine.execute(other).platforms(), UnorderedElementsAre("cpu", "gpu"));
    }
  }
}

TEST(DeviceRules, DuplicatesAreSoughtAmongWhatTheOtherRulesLeave) {
  Machine machine;
  machine.install("a", {"numbered=1", "gpus=2", "cpus=0", "pci=1"});
  machine.install("b", {"numbered=1", "gpus=2", "cpus=0", "pci=1"});
  const auto left_by = [&](const std::string& rule) {
    write_file(machine.vendors / "site.rules", "hide type=duplicate reason=twice\n" + rule);
    return machine.run({"devices"}).devices();
  };
  EXPECT_THAT(left_by(""), ElementsAre("a0", "a1"));
  EXPECT_THAT(left_by("hide device=a0 reason=broken"), ElementsAre("a1", "b0"));
  EXPECT_THAT(left_by("prefer platform=b reason=faster"), ElementsAre("b0", "b1"));
}

TEST(DeviceRules, HideTakesAPlatformThatHasNoDevice) {
  Machine machine;
  machine.install("cpu");
  machine.install("hidden", {"cpus=0"});
  machine.install("kept", {"cpus=0"});
  machine.set("CLEAT_SKIP_EMPTY", "0");
  write_file(machine.vendors / "site.rules", "hide platform=hid* reason=a\nhide type=gpu reason=b");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("cpu", "kept"));
}

TEST(BundledRules, TheyComeFirstWhereverTheVariableListsTheirFolder) {
  Machine machine;
  machine.install("bad");
  machine.install("good");
  write_file(machine.app / "vendors/app.rules", "deny platform=bad reason=hangs");
  write_file(machine.vendors / "site.rules", "allow reason=everything");
  machine.set_paths("OCL_ICD_VENDORS", {machine.vendors, machine.app / "vendors"});
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("good"));
}

TEST(BundledRules, TheirFallbackServesThoughAVariableReplacesTheSearch) {
  for (const std::string condition : {"", "type=cpu "}) {
    Machine machine;
    const auto spare = machine.place("spare");
    write_file(machine.app / "vendors/spare.icd", spare.spelled());
    write_file(machine.app / "vendors/plain.icd", machine.place("plain").spelled());
    write_file(machine.app / "vendors/app.rules",
               "fallback library=libspare* " + condition + "reason=slow");
    machine.install("gpu", {"gpus=1"});
    for (const char* probe : {"auto", "off"}) {
      machine.set("CLEAT_PROBE", probe);
      EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("gpu"));
    }
    EXPECT_THAT(spare.did_in_app(), IsEmpty());
    machine.unset("CLEAT_PROBE");
    machine.set_paths("OCL_ICD_VENDORS", {machine.root / "gone"});
    const auto story = machine.run({"list", "kernels"});
    EXPECT_THAT(story.platforms(), ElementsAre("spare"));
    EXPECT_THAT(story.computed(), ElementsAre("spare"));
  }
}

}  // namespace
}  // namespace harness
