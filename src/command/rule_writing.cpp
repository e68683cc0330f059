#include "command/rule_writing.h"

#include <algorithm>
#include <array>

#include "base/escape.h"
#include "loader/discovery/text_file.h"

namespace cleat {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

// Replaces each byte of the characters that would not be read back from between quotation marks.
template <class Replace>
std::string quotable(std::string_view text, std::string_view reserved, Replace replace) {
  std::string kept;
  while (!text.empty()) {
    const std::string_view before = text;
    take_utf8(text);
    const std::string_view character = before.substr(0, before.size() - text.size());
    if (character != "\xC2\xA0" && printable(character) == character &&
        !contains(reserved, character)) {
      kept += character;
      continue;
    }
    for (const char byte : character) kept += replace(static_cast<unsigned char>(byte));
  }
  return kept;
}

std::string with_wildcards(std::string_view text, std::string_view reserved) {
  return quotable(text, reserved, [](unsigned char) { return "?"; });
}

std::string in_quotes(const std::string& text) {
  if (!text.empty() && std::ranges::all_of(text, [](char byte) {
        return byte > ' ' && byte <= '~' && !contains("\"'#=", {&byte, 1});
      })) {
    return text;
  }
  const char* mark = contains(text, "\"") ? "'" : "\"";
  return concat({mark, text, mark});
}

std::string written_glob(std::string_view glob) {
  return in_quotes(with_wildcards(glob, contains(glob, "'") ? "\"" : ""));
}

std::string written_value(const Condition& condition) {
  std::string_view value = condition.value;
  if (condition.field == Condition::Field::name) {
    return in_quotes(quotable(value, "\"%", [](unsigned char byte) {
      return concat({"%", hexadecimal(byte, 2)});
    }));
  }
  if (condition.field == Condition::Field::pci && value.ends_with('.')) value.remove_suffix(1);
  if (condition.field != Condition::Field::uuid) return written_glob(value);
  std::string uuid;
  for (size_t at = 0; at < value.size(); ++at) {
    if (at >= 8 && at <= 20 && at % 4 == 0) uuid += '-';
    uuid += value[at];
  }
  return uuid;
}

bool is_for_one_program(const Rule& rule) {
  return std::ranges::any_of(
      rule.conditions, [](const Condition& one) { return one.field == Condition::Field::program; });
}

// The lines of a file, each with its ending, numbered as meaningful_lines() numbers them.
class EditedText {
 public:
  explicit EditedText(std::string_view bytes) {
    const std::string whole = to_utf8(bytes);
    std::string_view text = whole;
    if (text.starts_with(utf8_mark)) mark_ = utf8_mark;
    text.remove_prefix(mark_.size());
    while (!text.empty()) {
      const size_t end = std::min(text.find_first_of("\r\n"), text.size());
      const std::string_view ending = text.substr(end, text.substr(end, 2) == "\r\n" ? 2 : 1);
      if (!ending.empty()) ending_ = ending;
      // A line that moved to the top must not pass for the mark of UTF-16.
      is_text_ = is_text_ && text.substr(0, end).find('\0') == std::string_view::npos &&
                 !text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF");
      lines_.push_back(concat({text.substr(0, end), ending.empty() ? ending_ : ending}));
      text.remove_prefix(end + ending.size());
    }
  }

  size_t count() const { return lines_.size(); }
  std::string line_of(std::string_view text) const { return concat({text, ending_}); }
  // This leaves the numbers of the others as they are.
  std::string take(size_t number) { return std::exchange(lines_.at(number - 1), {}); }

  // Above the comment that belongs to that line.
  void insert_before(size_t number, std::string line) {
    const auto is_comment = [&](size_t at) { return trim(lines_[at - 1]).starts_with('#'); };
    while (number > 1 && number <= count() && is_comment(number - 1)) --number;
    lines_.insert(lines_.begin() + static_cast<std::ptrdiff_t>(number - 1), std::move(line));
  }

  Result<std::string> result(std::string_view file) const {
    if (!is_text_) return cause::rules_not_text{file};
    std::string text = concat({mark_, join(lines_, "")});
    if (text.size() > max_text_file_size) return cause::file_too_large{file};
    return text;
  }

 private:
  std::string_view mark_;
  std::string ending_ = "\n";
  Strings lines_;
  bool is_text_ = true;
};

}  // namespace

Condition condition_for_name(const std::string& name) {
  const bool is_plain =
      with_wildcards(name, "\"") == name && name.find_first_of("*?") == std::string::npos;
  return {.field = is_plain ? Condition::Field::device : Condition::Field::name, .value = name};
}

std::string rule_line(const Rule& rule) {
  constexpr std::array signs = {"=", "<", "<=", ">", ">="};
  std::string line = split(action_words, ',').at(static_cast<size_t>(rule.action));
  for (const auto& condition : rule.conditions) {
    line += concat({" ", split(field_words, ',').at(static_cast<size_t>(condition.field)),
                    signs.at(static_cast<size_t>(condition.comparison)), written_value(condition)});
  }
  return concat({line, " reason=", written_glob(rule.reason)});
}

Result<std::string> with_rule(std::string_view bytes, std::string_view file, const Rule& rule) {
  Findings mistakes;
  const Rule as_read = parse_rules(rule_line(rule), file, mistakes).at(0);
  const bool prefers = rule.action == Rule::Action::prefer;
  EditedText text(bytes);
  std::string line = text.line_of(rule_line(rule));
  std::optional<size_t> place;
  bool has_moved = false;
  for (const auto& other : parse_rules(bytes, file, mistakes)) {
    if (other.action != rule.action) continue;
    const bool is_same = std::ranges::is_permutation(other.conditions, as_read.conditions);
    const bool is_rival = prefers && (is_for_one_program(rule) || !is_for_one_program(other));
    if (is_same && !place) return text.result(file);
    if (is_same && !has_moved) {
      line = text.take(other.line);
      has_moved = true;
    }
    if (is_rival && !place) place = other.line;
  }
  text.insert_before(place.value_or(text.count() + 1), std::move(line));
  return text.result(file);
}

Result<std::string> without_line(std::string_view bytes, std::string_view file, size_t number) {
  EditedText text(bytes);
  text.take(number);
  return text.result(file);
}

}  // namespace cleat
