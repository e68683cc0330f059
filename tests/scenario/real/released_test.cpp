// What was written against an earlier release keeps working.
#include <nlohmann/json.hpp>
#include <regex>

#include "harness/real_drivers.h"
#include "released/releases.h"

namespace harness {
namespace {

struct Released : Test, WithRelease {
  Machine machine;
};
INSTANTIATE_TEST_SUITE_P(Each, Released, ValuesIn(releases()), name_after_release);

// 0.1.0 had no rules for devices.
struct ReleasedDeviceRules : Released {
  // Where the example project puts the driver that it ships.
  void ship_driver() const {
    const Fake shipped{"shipped", Machine::copy(target().library("fake_driver"),
                                                machine.vendors / "pocl/libshipped.so")};
    shipped.configure({});
    machine.register_library(shipped.name, shipped.library);
  }
};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedDeviceRules, ValuesIn(releases_since("0.2.0")),
                         name_after_release);

// Two releases had one example with all three verbs. Later ones spread their rules over the manual.
struct ReleasedDeviceGuide : ReleasedDeviceRules {};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedDeviceGuide, Values("0.2.0", "0.3.0"), name_after_release);
struct ReleasedManual : ReleasedDeviceRules {};
INSTANTIATE_TEST_SUITE_P(Each, ReleasedManual, ValuesIn(releases_since("0.4.0")),
                         name_after_release);

void expect_fields_kept(const nlohmann::json& then, const nlohmann::json& today) {
  // Wording, and what depends on the build or the host, keeps only its type.
  const std::regex may_change(
      "/(reason|remedy|removed_by|load_ms|cache)$|^/loader/version$|^/time$|"
      "^/system/(name|host|kernel|c_library)$");
  const auto fields = then.flatten();
  for (const auto& field : fields.items()) {
    const nlohmann::json::json_pointer pointer(field.key());
    ASSERT_TRUE(today.contains(pointer)) << field.key();
    EXPECT_STREQ(today[pointer].type_name(), then[pointer].type_name()) << field.key();
    if (!then[pointer].is_array() && !std::regex_search(field.key(), may_change)) {
      EXPECT_EQ(today[pointer], then[pointer]) << field.key();
    }
  }
}

TEST_P(Released, ItsExampleBuildsWithItsOwnHeaderOrTodaysAndRuns) {
  INSTALL_REAL(machine, pocl3());
  for (const auto& headers : {released, target().source / "include"}) {
    machine.tool({"cc", "-I", headers, released / "fallback.c", target().loader, "-o", "example"});
    EXPECT_THAT(
        machine.execute({"./example"}).lines(),
        ElementsAre(AnyOf("Cleat checked the devices: 1 working", StartsWith("Cleat chose ")),
                    "The sum of the squares is 333833500, by OpenCL"));
  }
}

TEST_P(Released, ItsExportsAreAllThere) {
  EXPECT_THAT(machine.tool({"nm", "-Dj", "--defined-only", target().loader}).lines(),
              IsSupersetOf(lines_of(read_file(released / "exports.txt"))));
}

TEST_P(Released, ItsRulesFilesMeanWhatTheyDid) {
  machine.install("Clover");
  machine.install("new", {"vendor=NVIDIA Corporation", "driver_version=550.1"});
  machine.install("old", {"vendor=NVIDIA Corporation", "driver_version=470.1"});
  machine.install("other");
  for (const auto& [list, allowed] :
       std::map<std::string, Strings>{{"allow", {"new"}}, {"deny", {"new", "other"}}}) {
    Machine::copy(released / (list + "-list.rules.example"), machine.vendors / "a.rules");
    const auto story = machine.run({"list"});
    EXPECT_EQ(story.platforms(), allowed);
    EXPECT_EQ(story.log, "");
  }
}

TEST_P(ReleasedDeviceGuide, PreferHideAndFallbackMeanWhatTheyDid) {
  machine.install("discrete", {"gpus=1"});
  machine.install("integrated", {"gpus=2", "unified=1"});
  machine.install("software", {"device=llvmpipe (LLVM 15)"});
  ship_driver();
  ASSERT_THAT(machine.run({"list"}).platforms(),
              ElementsAre("integrated", "discrete", "shipped", "software"));

  Machine::copy(released / "devices.rules", machine.vendors / "a.rules");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("discrete", "integrated"));
  EXPECT_EQ(story.log, "");
  machine.set("CLEAT_DRIVERS", "software,shipped");
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("shipped"));
}

TEST_P(ReleasedManual, ItsRulesMeanWhatTheyDid) {
  machine.install("console", {"gpus=1", "cpus=0", "pci=1"});
  machine.install("new", {"vendor=NVIDIA Corporation", "driver_version=550.1"});
  machine.install("old", {"vendor=NVIDIA Corporation", "driver_version=470.1"});
  ship_driver();
  ASSERT_THAT(machine.run({"list"}).platforms(), SizeIs(4));

  Machine::copy(released / "manual.rules", machine.vendors / "a.rules");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("new"));
  EXPECT_EQ(story.log, "");
}

TEST_P(ReleasedDeviceRules, ItsExamplesDriverServesOnlyAMachineWithNoOther) {
  Machine::copy(released / "fallback.rules", machine.vendors / "a.rules");
  ship_driver();
  EXPECT_THAT(machine.run({"list"}).platforms(), ElementsAre("shipped"));
  machine.install("own");
  const auto story = machine.run({"list"});
  EXPECT_THAT(story.platforms(), ElementsAre("own"));
  EXPECT_EQ(story.log, "");
}

TEST_P(Released, EveryFieldOfItsJsonKeepsItsTypeAndMeaning) {
  machine.install("crashing", fault("segfault", "device_ids"));
  machine.install("denied");
  machine.install("empty", {"cpus=0"});
  machine.install("good", {"gpus=1", "holes=clFlush clEnqueueTask"});
  machine.register_library("leftover", "/nowhere/libgone.so");
  write_file(machine.vendors / "a.rules", "deny platform=denied reason=no\nnonsense");
  machine.set("OPENCL_LAYERS", machine.place("layer", {}, "fake_layer").spelled());
  machine.set("POCL_CACHE_DIR", machine.root / "kernels");  // the report shows it
  Machine::copy(target().program("client"), machine.app / "client");
  machine.set("CLEAT_SKIP_EMPTY", "0");  // the changelog's step for an upgrade to 0.5.0

  const fs::path recording = own_variable("CLEAT_TEST_RECORD");  // see released/record.sh
  // The check comes first, and leaves the plan that the others find.
  for (const auto& [name, arguments] : std::vector<std::pair<std::string, Strings>>{
           {"check.json", {"check", "--json"}},
           {"report.json", {"--json"}},
           {"devices.json", {"devices", "--json"}},
           {"which.json", {"which", "--json", "app/client"}}}) {
    SCOPED_TRACE(name);
    const std::string text =
        std::regex_replace(machine.cleat(arguments).out, std::regex(machine.root.string()), "ROOT");
    if (!recording.empty()) write_file(recording / name, text);
    if (GetParam() == "0.1.0" && name == "devices.json") continue;  // it had no such command
    expect_fields_kept(nlohmann::json::parse(read_file(released / name)),
                       nlohmann::json::parse(text));
  }
}

}  // namespace
}  // namespace harness
