// The readers and the wrapping that the report rests on.
#include <random>

#include "explain/messages/wrap.h"
#include "guard/child/linker_trace.h"
#include "harness/machine.h"
#include "loader/linker/binary.h"

namespace harness {
namespace {

TEST(Wrapping, ItBreaksAtClausesAndNeverInAQuotationOrACommand) {
  EXPECT_THAT(cleat::wrap_text("it has no device; the node is missing", 30, 30),
              ElementsAre("it has no device;", "the node is missing"));
  EXPECT_THAT(cleat::wrap_text("the driver's cure is A='b c d e' today", 26, 26),
              ElementsAre("the driver's cure is", "A='b c d e' today"));
  EXPECT_THAT(cleat::wrap_remedy("Rename it: mv /one/long/path /another/long/path", 20),
              ElementsAre("Rename it:", "mv /one/long/path /another/long/path"));
}

TEST(Wrapping, NothingIsLostAndOnlyAWordCanBeTooLong) {
  std::mt19937 random(23);
  for (int round = 0; round < 500; ++round) {
    std::string text = "a";
    while (text.size() < 200) text += "aaaaaa  .;:,()"[random() % 14];
    text += 'z';
    const size_t room = 1 + random() % 60;
    const Strings lines = cleat::wrap_text(text, room, room);
    ASSERT_EQ(cleat::join(lines, " "), text);
    for (const auto& line : lines) {
      ASSERT_TRUE(line.size() <= room || line.find(' ', 1) == std::string::npos) << line;
    }
  }
}

TEST(LinkerTrace, ItIsTakenOutWhereverTheOutputIsCut) {
  const std::string output =
      "hello\n"
      "      1234:\tfile=libgone.so [0];  dynamically loaded by /d/libd.so [0]\n"
      "      1234:\t/d/libd.so: error: symbol lookup error: undefined symbol: optional (fatal)\n"
      "code 7      1234:\tfile=libold.so [0];  dynamically loaded by /d/libd.so [0]\n"
      "      1234:\tfile=libold.so [0];  generating link map\n"
      "      1234:\t/d/libold.so: error: symbol lookup error: undefined symbol: new (fatal)\n"
      "      1234:\tfile=/d/libold.so [0];  destroying link map\n"
      ", and 42";
  for (size_t cut = 0; cut <= output.size(); ++cut) {
    cleat::TracedOutput traced;
    traced.add(output.substr(0, cut));
    traced.add(output.substr(cut));
    ASSERT_EQ(traced.text(), "hello\ncode 7, and 42") << cut;
    ASSERT_THAT(traced.unopened(),
                ElementsAre(Field(&cleat::Finding::facts, ElementsAre("libgone.so", "/d/libd.so")),
                            Field(&cleat::Finding::facts,
                                  ElementsAre("libold.so", "undefined symbol: new"))));
  }
}

// An aarch64 DLL with one section, which holds its load configuration.
std::string arm64_dll(const std::string& section, uint64_t hybrid_metadata) {
  std::string bytes(0x600, '\0');
  const auto put = [&](size_t at, uint64_t value) {
    for (; value != 0; value >>= 8) bytes[at++] = static_cast<char>(value & 0xFF);
  };
  constexpr size_t header = 0x80;
  constexpr size_t optional = header + 24;
  constexpr size_t sections = optional + 240;
  for (const auto& [at, value] :
       std::vector<std::pair<size_t, uint64_t>>{{0, 0x5A4D},
                                                {0x3C, header},
                                                {header, 0x4550},
                                                {header + 4, 0xAA64},
                                                {header + 6, 1},
                                                {header + 20, 240},
                                                {header + 22, 0x2000},
                                                {optional, 0x20B},
                                                {optional + 108, 16},
                                                {optional + 192, 0x1000},
                                                {sections + 12, 0x1000},
                                                {sections + 16, 0x200},
                                                {sections + 20, 0x400},
                                                {0x400, 320},
                                                {0x400 + 200, hybrid_metadata}}) {
    put(at, value);
  }
  return bytes.replace(sections, section.size(), section);
}

TEST(Pe, AnArm64xDllIsForBothOfItsArchitectures) {
  const auto is_refused = [](const std::string& bytes, const std::string& architecture) {
    const auto binary = cleat::parse_binary(bytes, cleat::Detail::header);
    EXPECT_TRUE(binary);
    return cleat::is_other_architecture(*binary, architecture);
  };
  EXPECT_TRUE(is_refused(arm64_dll(".rdata", 0), "x86-64 PE"));
  for (const auto& hybrid : {arm64_dll(".rdata", 0x180001100), arm64_dll(".a64xrm", 0)}) {
    EXPECT_FALSE(is_refused(hybrid, "x86-64 PE"));
    EXPECT_FALSE(is_refused(hybrid, "aarch64 PE"));
    EXPECT_TRUE(is_refused(hybrid, "x86 PE"));
  }
}

}  // namespace
}  // namespace harness
