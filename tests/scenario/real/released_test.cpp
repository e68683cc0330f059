// What was written against Cleat 0.1.0 keeps working.
#include <nlohmann/json.hpp>
#include <regex>

#include "harness/real_drivers.h"

namespace harness {
namespace {

struct Released : Test {
  const fs::path released = target().source / "tests/released/0.1.0";
  Machine machine;
};

TEST_F(Released, ItsExampleBuildsWithItsOwnHeaderOrTodaysAndRuns) {
  INSTALL_REAL(machine, pocl3());
  for (const auto& headers : {released, target().source / "include"}) {
    machine.tool({"cc", "-I", headers, released / "fallback.c", target().loader, "-o", "example"});
    EXPECT_THAT(machine.execute({"./example"}).lines(),
                ElementsAre("Cleat checked the devices: 1 working",
                            "The sum of the squares is 333833500, by OpenCL"));
  }
}

TEST_F(Released, ItsExportsAreAllThere) {
  EXPECT_THAT(machine.tool({"nm", "-Dj", "--defined-only", target().loader}).lines(),
              IsSupersetOf(lines_of(read_file(released / "exports.txt"))));
}

TEST_F(Released, ItsRulesFilesMeanWhatTheyDid) {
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

TEST_F(Released, EveryFieldOfItsJsonKeepsItsTypeAndMeaning) {
  machine.install("crashing", fault("segfault", "device_ids"));
  machine.install("denied");
  machine.install("empty", {"cpus=0"});
  machine.install("good", {"gpus=1", "holes=clFlush clEnqueueTask"});
  machine.register_library("leftover", "/nowhere/libgone.so");
  write_file(machine.vendors / "a.rules", "deny platform=denied reason=no\nnonsense");
  machine.set("OPENCL_LAYERS", machine.place("layer", {}, "fake_layer").spelled());
  Machine::copy(target().program("client"), machine.app / "client");

  const std::regex may_change("/(reason|remedy|load_ms|cache)$|^/loader/version$");
  for (const auto& [name, arguments] :
       std::map<std::string, Strings>{{"check", {"check", "--json"}},
                                      {"report", {"--json"}},
                                      {"which", {"which", "--json", "app/client"}}}) {
    const std::string text =
        std::regex_replace(machine.cleat(arguments).out, std::regex(machine.root.string()), "ROOT");
    const auto today = nlohmann::json::parse(text);
    const auto then = nlohmann::json::parse(read_file(released / (name + ".json")));
    const auto fields = then.flatten();
    for (const auto& field : fields.items()) {
      const nlohmann::json::json_pointer pointer(field.key());
      ASSERT_TRUE(today.contains(pointer)) << name << field.key();
      EXPECT_EQ(today[pointer].type_name(), std::string(then[pointer].type_name()))
          << name << field.key();
      if (!then[pointer].is_array() && !std::regex_search(field.key(), may_change)) {
        EXPECT_EQ(today[pointer], then[pointer]) << name << field.key();
      }
    }
  }
}

}  // namespace
}  // namespace harness
