// The manual must agree with the product.
#include <regex>
#include <set>

#include "harness/real_drivers.h"

namespace harness {
namespace {

// The first group of each match.
Strings matches_in(const std::string& text, const std::string& pattern) {
  const std::regex expression(pattern);
  return {std::sregex_token_iterator(text.begin(), text.end(), expression, 1), {}};
}

std::string page_text(const std::string& page) {
  return std::regex_replace(read_file(target().source / page), std::regex(R"(\\-)"), "-");
}

// Each ```sh block of the manual is run. ```console blocks, which need root or show output, are
// not.
TEST(Manual, ItsExamplesRun) {
  Machine machine;
  INSTALL_REAL(machine, pocl3());
  machine.set("PATH", (target().build / "bin").string() + ":" + machine.variables["PATH"]);
  size_t blocks = 0;
  for (const auto& page : fs::recursive_directory_iterator(target().source / "docs")) {
    if (page.is_directory()) continue;
    const std::string text = read_file(page);
    const bool is_man_page = page.path().extension() != ".md";
    const std::string open = is_man_page ? ".EX\n" : "```sh\n";
    for (size_t at = text.find(open); at != std::string::npos; at = text.find(open, at), ++blocks) {
      at += open.size();
      std::string script = text.substr(at, text.find(is_man_page ? ".EE" : "```", at) - at);
      for (size_t escape = 0; is_man_page && (escape = script.find("\\-")) != std::string::npos;) {
        script.erase(escape, 1);
      }
      const auto story = machine.execute({"sh", "-ec", script});
      EXPECT_EQ(story.status, 0) << page.path() << ":\n" << script << story.out << story.log;
    }
  }
  EXPECT_GE(blocks, 6);
}

bool has_heading(const fs::path& page, const std::string& anchor) {
  return std::ranges::any_of(lines_of(read_file(page)), [&](const std::string& line) {
    std::string made;
    for (const char letter : line.substr(line.find(' ') + 1)) {
      if (letter == ' ' || letter == '-') made += '-';
      if (std::isalnum(letter) != 0 || letter == '_') {
        made += static_cast<char>(std::tolower(letter));
      }
    }
    return line.starts_with('#') && made == anchor;
  });
}

TEST(Manual, EveryLinkLeadsToAFileAndHeading) {
  const std::regex link(R"(\]\(([\w./-]*)#?([\w-]*)\))");
  size_t links = 0;
  for (const auto& folder :
       {target().source, target().source / "docs", target().source / "docs/guides"}) {
    for (const auto& entry : fs::directory_iterator(folder)) {
      const fs::path& page = entry.path();
      const std::string text = page.extension() == ".md" ? read_file(page) : "";
      for (std::sregex_iterator at(text.begin(), text.end(), link), end; at != end; ++at, ++links) {
        const fs::path file = at->length(1) == 0 ? page : folder / at->str(1);
        EXPECT_TRUE(fs::exists(file) && (at->length(2) == 0 || has_heading(file, at->str(2))))
            << page << ": " << at->str();
      }
    }
  }
  EXPECT_GE(links, 50);
}

TEST(Manual, ItNamesEveryVariableThatIsRead) {
  const std::string source = read_file(target().source / "src/loader/settings/settings.cpp");
  size_t names = 0;
  for (const char* prefix : {"\"CLEAT_", "\"OCL_", "\"OPENCL_"}) {
    for (size_t at = source.find(prefix); at != std::string::npos;
         at = source.find(prefix, at + 1), ++names) {
      const std::string name = source.substr(at + 1, source.find('"', at + 1) - at - 1);
      for (const char* page : {"docs/configuration.md", "docs/libOpenCL.7"}) {
        EXPECT_TRUE(
            std::regex_search(read_file(target().source / page), std::regex("\\b" + name + "\\b")))
            << name << " in " << page;
      }
    }
  }
  EXPECT_GE(names, 20);
}

TEST(Manual, TheManPageHasEachCommandOnceWithTheOptionsOfItsHelp) {
  const Machine machine;
  const std::string page = page_text("docs/cleat.1");
  const std::string help = machine.cleat({"--help"}).out;
  const Strings commands = matches_in(help.substr(help.find("Subcommands:")), R"(\n  ([a-z]+) )");
  ASSERT_THAT(commands, Contains("check"));
  EXPECT_THAT(matches_in(page, R"(\.SS "?cleat ([a-z]+))"), UnorderedElementsAreArray(commands));
  const auto options_of = [&](const std::string& text) {
    const Strings all = matches_in(text, "(--[a-z][a-z-]+)");
    std::set<std::string> options(all.begin(), all.end());
    for (const char* common : {"--help", "--json", "--verbose"}) options.erase(common);
    return options;
  };
  for (const auto& command : commands) {
    const size_t start = page.find(".SS \"cleat " + command);
    EXPECT_EQ(options_of(page.substr(start, page.find("\n.S", start) - start)),
              options_of(machine.cleat({"help", command}).out))
        << command;
  }
  for (const auto& option : matches_in(help, "(--[a-z]+)")) EXPECT_THAT(page, HasSubstr(option));
}

TEST(Manual, TheLibrarysManPageHasEachVariableOfTheReferenceOnce) {
  const Strings entries = matches_in(page_text("docs/libOpenCL.7"), R"(\.TP\n\.B ([A-Z_]+))");
  ASSERT_THAT(entries, Contains("CLEAT_LOG"));
  EXPECT_THAT(matches_in(page_text("docs/configuration.md"), R"(\n\| `([A-Z]+_[A-Z_]+)`)"),
              UnorderedElementsAreArray(entries));
}

TEST(Manual, ItNamesEveryFieldOfTheJson) {
  Machine machine;
  machine.install("good");
  const std::string page = page_text("docs/report.md");
  const Strings fields =
      matches_in(machine.cleat({"check", "--json", "--require", "cpu"}).out, R"re("(\w+)": )re");
  ASSERT_THAT(fields, Contains("works"));
  for (const auto& field : fields) EXPECT_THAT(page, ContainsRegex("[`.]" + field + "(\\[\\])?`"));
}

TEST(Manual, OnlyTheArchitecturePageUsesTheGuardsOwnTerms) {
  size_t pages = 0;
  for (const auto& page : fs::recursive_directory_iterator(target().source / "docs")) {
    if (page.is_directory() || page.path().stem() == "architecture") continue;
    ++pages;
    const std::string prose = std::regex_replace(read_file(page), std::regex("`[^`\n]*`"), "");
    EXPECT_THAT(matches_in(prose, R"(\b([Rr]ehears\w*|doubts?|plans?|trials?)\b)"), IsEmpty())
        << page.path();
  }
  EXPECT_GE(pages, 12);
}

}  // namespace
}  // namespace harness
