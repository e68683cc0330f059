#include "loader/discovery/settings_file.h"

#include <algorithm>

#include "loader/discovery/text_file.h"

namespace cleat {
namespace {

// CLEAT_PREFIX and the other loaders' variables say where to look for this very file.
constexpr std::string_view settable =
    "CLEAT_ADOPT CLEAT_CACHE_DIR CLEAT_DEVICES CLEAT_DRIVERS CLEAT_KEEP_SIGNALS CLEAT_LOG "
    "CLEAT_PROBE CLEAT_PROBE_TIMEOUT_MS CLEAT_QUIET CLEAT_SKIP_EMPTY CLEAT_STRICT";

}  // namespace

std::vector<Variable> parse_settings(std::string_view bytes, std::string_view file,
                                     Findings& findings) {
  constexpr size_t most_mistakes = 8;
  const auto lines = meaningful_lines(bytes);
  if (std::ranges::any_of(
          lines, [](const Line& line) { return line.text.find('\0') != std::string::npos; })) {
    findings.push_back(cause::settings_not_text{file});
    return {};
  }
  const Strings names = split(settable, ' ');
  std::vector<Variable> settings;
  size_t mistakes = 0;
  for (const auto& [number, text] : lines) {
    const std::string place = concat({file, ":", std::to_string(number)});
    const size_t equals = text.find('=');
    std::string_view word = trim_invisible(std::string_view(text).substr(0, equals));
    if (word.starts_with("export ")) word = trim(word.substr(7));  // as pasted from a shell
    const auto name = std::ranges::find(names, lower(word), lower);
    if (equals != std::string::npos && name != names.end()) {
      settings.push_back(
          {*name, std::string(value_in(std::string_view(text).substr(equals + 1))), false, place});
    } else if (++mistakes <= most_mistakes) {
      findings.push_back(cause::not_a_setting{
          .place = place, .word = word.substr(0, 60), .accepted = join(names, ", ")});
    }
  }
  std::ranges::reverse(settings);
  return settings;
}

std::vector<Variable> read_settings_files(const Strings& files, Findings& findings) {
  std::vector<Variable> all;
  for (const auto& file : files) {
    const auto bytes = read_small_file(file);
    if (!bytes) findings.push_back(bytes.failure());
    for (auto& line : parse_settings(*bytes, file, findings)) all.push_back(std::move(line));
  }
  return all;
}

}  // namespace cleat
