#include "command/rule_book.h"

#include <map>
#include <stdexcept>

#include "base/escape.h"
#include "command/commands.h"
#include "command/os/editing.h"
#include "explain/messages/wording.h"
#include "loader/discovery/text_file.h"
#include "os/conventions.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::cli {

RuleBook::RuleBook(const std::string& loader) {
  Findings on_other_matters;
  Settings& settings = inputs_.settings;
  settings = read_settings(Environment::of_this_process(), os::is_privileged(), on_other_matters);
  // From an elevated prompt too, the rules are for the user's ordinary programs.
  const std::string config_folder = config_folder_in(settings.environment);
  settings.config_folder = config_folder;
  inputs_.host = inspect_host(settings, os::Confinement::none);
  place_host(inputs_.host, loader);
  inputs_.discovery = discover_and_configure(settings, inputs_.host, on_other_matters);
  settings.config_folder = config_folder;
  for (auto& finding : on_other_matters) {
    if (finding.cause == Cause::rules_left_out || finding.cause == Cause::unreadable) {
      inputs_.findings.push_back(std::move(finding));
    }
  }
  inputs_.selector = parse_selector(settings.devices, settings.local_rank);
  rules_ = read_all_rules(inputs_.discovery, inputs_.findings);
}

const std::string& RuleBook::folder() const {
  if (!inputs_.settings.config_folder.empty()) return inputs_.settings.config_folder;
  throw std::runtime_error(concat({"there is no folder for your rules: set ",
                                   os::conventions.config_home_variable, " to an absolute path"}));
}

std::string RuleBook::own_file() const { return path_in(folder(), user_rules_name); }

Rules RuleBook::rules_with(std::string_view contents) const {
  Rules rules;
  for (const auto& rule : rules_) {
    if (!rule.is_users) rules.push_back(rule);
  }
  Findings mistakes;
  for (auto& rule : parse_rules(contents, own_file(), mistakes)) {
    rule.is_users = true;
    rules.push_back(std::move(rule));
  }
  for (const auto& rule : rules_) {
    if (rule.is_users && file_of(rule) != own_file()) rules.push_back(rule);
  }
  return rules;
}

std::string file_of(const Rule& rule) { return rule.place.substr(0, rule.place.rfind(':')); }

Strings texts_of(const Rules& rules) {
  std::map<std::string, std::map<size_t, std::string>> files;
  Strings texts;
  for (const auto& rule : rules) {
    auto& lines = files[file_of(rule)];
    if (lines.empty()) {
      for (auto& line : meaningful_lines(read_rules_file(file_of(rule)))) {
        lines[line.number] = std::move(line.text);
      }
    }
    texts.push_back(lines[rule.line]);
  }
  return texts;
}

std::string read_rules_file(const std::string& file) {
  if (os::stamp_of(file).kind == os::FileKind::missing && !os::is_dangling_link(file)) return {};
  return required_text(read_small_file(file));
}

void write_rules_file(const std::string& file, const Result<std::string>& contents) {
  const std::string error = os::replace_contents(file, required_text(contents));
  if (!error.empty()) {
    throw std::runtime_error(printable(concat({file, " cannot be written: ", error})));
  }
}

const std::string& required_text(const Result<std::string>& contents) {
  if (contents) return *contents;
  throw std::runtime_error(printable(message_for(contents.failure()).in_one_line()));
}

}  // namespace cleat::cli
