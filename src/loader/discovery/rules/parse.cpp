// Reading a rules file. docs/configuration.md has the format.
//
// Each line is an action and its conditions, such as `hide type=cpu vendor=Intel*`. The take_
// functions cut their part from the front of the line. A line with a mistake is dropped whole and
// becomes a finding, since a rule that lacked one of its conditions would match too much.
#include <algorithm>
#include <charconv>

#include "loader/discovery/devices/selector.h"
#include "loader/discovery/rules/rules.h"
#include "loader/discovery/text_file.h"

namespace cleat {
namespace {

using Comparison = Condition::Comparison;
using Field = Condition::Field;

std::string_view take_until(std::string_view& text, std::string_view stops) {
  const auto taken = text.substr(0, text.find_first_of(stops));
  text = trim(text.substr(taken.size()));
  return taken;
}

std::optional<Comparison> take_comparison(std::string_view& text) {
  using Sign = std::pair<std::string_view, Comparison>;
  for (const auto& [sign, comparison] :
       {Sign("<=", Comparison::at_most), Sign(">=", Comparison::at_least),
        Sign("<", Comparison::less), Sign(">", Comparison::greater), Sign("==", Comparison::equal),
        Sign("=", Comparison::equal)}) {
    if (!text.starts_with(sign)) continue;
    text = trim(text.substr(sign.size()));
    return comparison;
  }
  return std::nullopt;
}

std::optional<std::string_view> take_value(std::string_view& text) {
  if (const auto quoted = take_quoted(text)) {
    text = trim(text);
    return quoted;
  }
  if (text.starts_with('"') || text.starts_with('\'')) return std::nullopt;
  return take_until(text, " \t");
}

bool add_version_bound(Rule& rule, Field field, Comparison comparison, std::string_view number) {
  const Strings parts = split(number, '.');
  rule.conditions.push_back({field, comparison, std::string(number)});
  return std::all_of(parts.begin(), parts.end(),
                     [](const std::string& part) { return parse_number(part).has_value(); });
}

bool add_version(Rule& rule, Field field, Comparison comparison, std::string_view value) {
  const size_t dots = value.find("..");
  if (dots == std::string_view::npos) return add_version_bound(rule, field, comparison, value);
  const auto low = value.substr(0, dots);
  const auto high = value.substr(dots + 2);
  return comparison == Comparison::equal && value != ".." &&
         (low.empty() || add_version_bound(rule, field, Comparison::at_least, low)) &&
         (high.empty() || add_version_bound(rule, field, Comparison::at_most, high));
}

// %22 is a quotation mark. Any other percent sign stands for itself.
std::string unescaped_name(std::string_view text) {
  std::string name;
  for (size_t at = 0; at < text.size(); ++at) {
    unsigned byte = 0;
    const char* digits = text.data() + at + 1;
    const bool is_escape = text[at] == '%' && at + 2 < text.size() &&
                           std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    name += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return name;
}

Finding add_condition(Rule& rule, Field field, std::string_view typed) {
  std::string value(typed);
  if (field == Field::type) {
    value = lower(typed);
    // A whole driver is judged before it is known what the others have.
    const bool judges_devices =
        rule.action == Rule::Action::hide || rule.action == Rule::Action::prefer;
    if (!is_type_word(value) || (value == "duplicate" && !judges_devices)) {
      return cause::rule_type{.place = rule.place, .word = typed};
    }
  } else if (field == Field::uuid || field == Field::pci) {
    value = field == Field::uuid ? uuid_prefix_in(lower(typed)) : pci_prefix_in(lower(typed));
    if (value.empty()) return cause::rule_identity{.place = rule.place, .word = typed};
  } else if (field == Field::has || field == Field::lacks) {
    if (value.empty() || value.find_first_of(" \t,") != std::string::npos) {
      return cause::rule_extension{.place = rule.place, .word = typed};
    }
  } else if (field == Field::name) {
    value = unescaped_name(typed);
  }
  rule.conditions.push_back({field, Comparison::equal, std::move(value)});
  return {};
}

Finding take_term(std::string_view& text, Rule& rule) {
  const std::string key = lower(take_until(text, " \t=<>"));
  const auto comparison = take_comparison(text);
  if (!comparison) return cause::rule_field{.place = rule.place, .word = key};
  const auto value = take_value(text);
  if (!value) return cause::rule_quote{rule.place};
  if (key == "version" || key == "opencl") {
    const Field field = key == "version" ? Field::version : Field::opencl;
    if (add_version(rule, field, *comparison, *value)) return {};
    return cause::rule_version{.place = rule.place, .word = *value};
  }
  if (key == "memory") {
    rule.conditions.push_back({Field::memory, *comparison, std::string(*value)});
    if (parse_size(*value)) return {};
    return cause::rule_size{.place = rule.place, .word = *value};
  }
  const Strings keys = split(field_words, ',');
  const auto known = std::find(keys.begin(), keys.end(), key);
  if ((known == keys.end() && key != "reason") || *comparison != Comparison::equal) {
    return cause::rule_field{.place = rule.place, .word = key};
  }
  if (key != "reason") return add_condition(rule, static_cast<Field>(known - keys.begin()), *value);
  rule.reason = *value;
  return {};
}

Finding parse_rule(std::string_view text, Rule& rule) {
  const std::string action = lower(take_until(text, " \t"));
  const Strings actions = split(action_words, ',');
  const auto known = std::find(actions.begin(), actions.end(), action);
  if (known == actions.end()) return cause::rule_action{.place = rule.place, .word = action};
  rule.action = static_cast<Rule::Action>(known - actions.begin());
  while (!text.empty() && !text.starts_with('#')) {
    if (auto mistake = take_term(text, rule)) return mistake;
  }
  return {};
}

}  // namespace

std::optional<uint64_t> parse_size(std::string_view text) {
  constexpr uint64_t largest_number = uint64_t{1} << 50;
  const size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
  const Strings number = split(text.substr(0, end), '.');
  const auto whole = parse_number(number[0]);
  const auto thousandths = parse_number(number.size() == 2 ? (number[1] + "00").substr(0, 3) : "0");
  std::string unit = lower(text.substr(end));
  if (unit.size() > 1 && (unit.substr(1) == "b" || unit.substr(1) == "ib")) unit.resize(1);
  const size_t power = std::string_view("bkmgt").find(unit);
  if (!whole || number.size() > 2 || unit.size() > 1 || power == std::string_view::npos ||
      *whole > largest_number >> 10 * power) {
    return std::nullopt;
  }
  return (*whole << 10 * power) + (*thousandths << 10 * power) / 1000;
}

std::optional<std::vector<Condition>> parse_requirement(std::string_view text) {
  const size_t sign = text.find_first_of("=<>");
  if (sign == std::string_view::npos ||
      !contains({"opencl", "memory", "has", "lacks"}, trim(text.substr(0, sign)))) {
    return std::nullopt;
  }
  Rule rule;
  if (take_term(text, rule) || !text.empty()) rule.conditions.clear();
  return rule.conditions;
}

Rules parse_rules(std::string_view bytes, std::string_view file, Findings& findings) {
  constexpr size_t most_mistakes = 20;  // a file that holds something else must not flood the log
  size_t mistakes = 0;
  Rules rules;
  for (const auto& line : meaningful_lines(bytes)) {
    if (line.text.find('\0') != std::string::npos) {
      findings.push_back(cause::rules_not_text{file});
      break;
    }
    Rule rule;
    rule.place = concat({file, ":", std::to_string(line.number)});
    rule.line = line.number;
    auto mistake = parse_rule(replace_all(line.text, "\xC2\xA0", " "), rule);
    if (!mistake) {
      rules.push_back(std::move(rule));
    } else if (++mistakes <= most_mistakes) {
      findings.push_back(std::move(mistake));
    }
  }
  return rules;
}

Rules read_rules(const Strings& files, Findings& findings) {
  Rules rules;
  for (const auto& file : files) {
    const auto bytes = read_small_file(file);
    if (!bytes) findings.push_back(bytes.failure());
    for (auto& rule : parse_rules(*bytes, file, findings)) rules.push_back(std::move(rule));
  }
  return rules;
}

}  // namespace cleat
