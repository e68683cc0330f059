// Properties of the small parsers, on seeded random input.
#include <fnmatch.h>

#include <nlohmann/json.hpp>
#include <random>

#include "base/archive.h"
#include "base/escape.h"
#include "explain/messages/wording.h"
#include "fuzz/targets.h"
#include "harness/machine.h"
#include "loader/discovery/known_drivers.h"
#include "loader/discovery/rules/rules.h"
#include "loader/dispatch/vetting.h"

namespace harness {
namespace {

std::string random_text(std::mt19937& random, std::string_view alphabet, size_t longest) {
  std::string text(random() % (longest + 1), '\0');
  for (char& character : text) {
    character =
        alphabet.empty() ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
  }
  return text;
}

TEST(Parsers, GlobsAgreeWithTheCLibrary) {
  std::mt19937 random(1);
  for (int round = 0; round < 20000; ++round) {
    const auto pattern = random_text(random, "aAb*?", 7);
    const auto text = random_text(random, "abB", 7);
    ASSERT_EQ(cleat::glob_matches(pattern, text),
              fnmatch(pattern.c_str(), text.c_str(), FNM_CASEFOLD) == 0)
        << pattern << " " << text;
  }
}

TEST(Parsers, AnyBytesMakeValidJsonAndValidTextSurvives) {
  std::mt19937 random(2);
  for (int round = 0; round < 3000; ++round) {
    ASSERT_TRUE(nlohmann::json::accept(cleat::json_string(random_text(random, {}, 12))));
    std::string valid;
    for (const char32_t limit : {0x80U, 0x800U, 0xD800U}) {
      cleat::append_utf8(valid, static_cast<char32_t>(random() % limit));
    }
    cleat::append_utf8(valid, static_cast<char32_t>(0x10000 + random() % 0x100000));
    ASSERT_EQ(nlohmann::json::parse(cleat::json_string(valid)), valid);
  }
}

TEST(Parsers, ArchivesRoundTripAndEveryTruncationIsNoticed) {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    const Strings texts = {random_text(random, "1:\n", 9), random_text(random, {}, 20)};
    const int64_t number = -static_cast<int64_t>(random());
    const std::string bytes = cleat::encode(texts, number);
    Strings read_texts;
    int64_t read_number = 0;
    for (size_t length = 0; length < bytes.size(); ++length) {
      ASSERT_FALSE(cleat::decode(bytes.substr(0, length), read_texts, read_number));
    }
    ASSERT_TRUE(cleat::decode(bytes, read_texts, read_number));
    ASSERT_EQ(std::tie(read_texts, read_number), std::tie(texts, number));
  }
}

TEST(Parsers, VersionStringsGiveTheNewestKnownVersionThatTheyReach) {
  using cleat::Block;
  const std::map<std::string, Block> cases = {{"OpenCL 1.1 Mesa 22.3.6", Block::v1_1},
                                              {"OpenCL 1.2", Block::v1_2},
                                              {"OpenCL 3.0 ", Block::v3_0},
                                              {"OpenCL 2.9 x", Block::v2_2},
                                              {"OpenCL 10.0", Block::v3_1},
                                              {"OpenCL", Block::v1_0},
                                              {"OpenCL x.y", Block::v1_0},
                                              {"3.0", Block::v1_0},
                                              {"", Block::v1_0}};
  for (const auto& [text, block] : cases) EXPECT_EQ(cleat::declared_version(text), block) << text;
}

// A caller that leaves a fact out, or swaps two, does not compile.
template <class Facts>
constexpr bool can_omit_error = requires {
  Facts{.file = "a"};
};
static_assert(can_omit_error<cleat::cause::truncated> && !can_omit_error<cleat::cause::unreadable>);

TEST(Parsers, AMessageNamesTheVariableThatItsRemedySets) {
  namespace cause = cleat::cause;
  using cleat::Finding;
  const auto variable = [](const Finding& finding) { return message_for(finding).variable; };
  EXPECT_EQ(variable(cause::empty_platform_listed{"Clover"}), "CLEAT_SKIP_EMPTY");
  EXPECT_EQ(variable(cause::variable_needed{.variable = "RUSTICL_ENABLE", .value = "iris"}),
            "RUSTICL_ENABLE");
  // No value is known, so there is no remedy.
  EXPECT_EQ(variable(cause::home_variable_unset{.variable = "XILINX_XRT", .value = ""}), "");
  // "Write NAME=VALUE" is about a line of a file.
  EXPECT_EQ(variable(Finding{cleat::Cause::not_a_setting, {"cleat.conf:1", "A=b", "CLEAT_LOG"}}),
            "");
}

TEST(Parsers, ARuleHasTheKeyOfEachProgramThatItMatches) {
  int matches = 0;
  for (const std::string value : {"gimp", "GIMP", "gimp.exe", "gimp-2.10", "g*", "/opt/gimp"}) {
    for (const std::string path : {"/opt/gimp", "/opt/Gimp.exe", "/opt/gimp-2.10", "/opt/krita"}) {
      const cleat::Rule rule{
          .conditions = {{.field = cleat::Condition::Field::program, .value = value}},
          .reason = "",
          .place = ""};
      if (cleat::rules_for_program({rule}, {path}, cleat::os::Confinement::none).empty()) continue;
      ++matches;
      EXPECT_THAT(cleat::program_key(value), testing::AnyOf("", cleat::program_key(path)))
          << value << " " << path;
    }
  }
  EXPECT_GT(matches, 6);
}

TEST(Parsers, OfSeveralInstalledVersionsTheNewestComesFirst) {
  const Machine machine;
  Strings newest_first;
  for (const char* version : {"10.0", "7.0.0", "6.4.10", "6.4.9", "6.0", "5.7.1"}) {
    newest_first.push_back((machine.root / (std::string("rocm-") + version)).string());
    write_file(newest_first.back(), "");
  }
  EXPECT_EQ(cleat::existing_paths((machine.root / "rocm-*").string()), newest_first);
}

TEST(Parsers, EveryCausesWordsUseExactlyItsFacts) {
  for (int number = 1; number < static_cast<int>(cleat::Cause::count); ++number) {
    cleat::Finding finding{static_cast<cleat::Cause>(number)};
    for (const auto& name : cleat::fact_names(finding.cause)) {
      finding.facts.push_back("_" + name + "_");
    }
    const std::string words = cleat::message_for(finding, "name").in_one_line();
    EXPECT_NE(words, "") << number;
    EXPECT_EQ(words.find_first_of("{}[]|?"), std::string::npos) << words;
    for (const auto& fact : finding.facts) EXPECT_THAT(words, HasSubstr(fact));
  }
}

// The targets abort if a parser breaks a promise.
TEST(Parsers, EachSurvivesDamagedSamples) {
  const auto damage_samples = [] {
    std::mt19937 random(4);
    for (const auto& [name, parser] : cleat::fuzz::targets()) {
      for (const auto& seed : parser.seeds(target().build / "testing", target().source)) {
        parser.run(seed);
        for (int round = 0; round < 400; ++round) {
          std::string bytes =
              seed.substr(0, round % 4 == 0 ? 1 + random() % seed.size() : seed.size());
          for (int hit = 0; hit < 3; ++hit) {
            bytes[random() % std::min<size_t>(bytes.size(), 2000)] = static_cast<char>(random());
          }
          parser.run(bytes);
        }
      }
    }
    _exit(0);
  };
  EXPECT_EXIT(damage_samples(), ExitedWithCode(0), "");
}

}  // namespace
}  // namespace harness
