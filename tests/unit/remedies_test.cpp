// A remedy that has a command or a variable needs a scenario that applies it.
#include <regex>
#include <set>

#include "base/text.h"
#include "explain/messages/wording.h"
#include "harness/machine.h"
#include "loader/discovery/known_drivers.h"

namespace harness {
namespace {

// From the comments that start with "Follows:".
Strings names_that_scenarios_follow() {
  Strings names;
  for (const auto& file : fs::recursive_directory_iterator(target().source / "tests/scenario")) {
    if (!file.is_regular_file()) continue;
    for (const auto& line : Finished{0, read_file(file), {}}.after("// Follows: ")) {
      cleat::append(names, cleat::split_list(line, ' '));
    }
  }
  return names;
}

// Each cause's remedy with all of its facts and with none, and each hint in the table of drivers.
std::map<std::string, std::string> remedies_by_name() {
  const Strings causes = {
      "none",
#define CLEAT_CAUSE(name, ...) #name,
#include "base/causes.def"
#undef CLEAT_CAUSE
  };
  std::map<std::string, std::string> remedies;
  for (size_t at = 1; at < causes.size(); ++at) {
    for (const char* fact : {"FACT_X", ""}) {
      cleat::Finding finding;
      finding.cause = static_cast<cleat::Cause>(at);
      finding.facts.assign(cleat::fact_names(finding.cause).size(), fact);
      remedies[causes[at]] += cleat::message_for(finding, "driver").remedy + "\n";
    }
  }
  for (const auto& known : cleat::known_drivers()) {
    for (const auto& [field, hint] : {std::pair(".node_hint", known.node_hint),
                                      {".stuck_hint", known.stuck_hint},
                                      {".slow_hint", known.slow_hint},
                                      {".wsl_hint", known.wsl_hint}}) {
      remedies[cleat::concat({known.name, field})] = std::string(hint);
    }
  }
  return remedies;
}

TEST(Remedies, EachOneWithACommandOrAVariableIsFollowedByAScenario) {
  const std::regex has_command_or_variable(
      R"([A-Z]_[A-Z_]+=|\b([Ss]et|[Uu]nset|raise|folder to) [A-Z]{4}|\b(sudo|docker|flatpak|mv|reg) |cleat run|by hand)");
  const auto remedies = remedies_by_name();
  std::set<std::string> followed;  // several causes may share one
  for (const auto& name : names_that_scenarios_follow()) {
    ASSERT_EQ(remedies.count(name), 1) << name << " is no cause";
    followed.insert(remedies.at(name));
  }
  size_t count = 0;
  for (const auto& [name, remedy] : remedies) {
    if (!std::regex_search(remedy, has_command_or_variable)) continue;
    ++count;
    EXPECT_EQ(followed.count(remedy), 1) << "no scenario follows " << name << ": " << remedy;
  }
  EXPECT_GE(count, 50);
}

}  // namespace
}  // namespace harness
