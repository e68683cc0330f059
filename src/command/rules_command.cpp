// `cleat rules`
#include <algorithm>
#include <stdexcept>

#include "base/escape.h"
#include "base/log.h"
#include "command/commands.h"
#include "command/os/console.h"
#include "command/os/editing.h"
#include "command/rule_book.h"
#include "command/rule_writing.h"
#include "explain/messages/json.h"

namespace cleat::cli {
namespace {

// The user's come first, so that their numbers do not depend on where the others are sought.
Rules in_listed_order(Rules rules) {
  std::stable_partition(rules.begin(), rules.end(), [](const Rule& rule) { return rule.is_users; });
  return rules;
}

std::string rules_as_json(const Rules& rules) {
  Json json;
  size_t number = 0;
  const Strings texts = texts_of(rules);
  json.object({}, [&] {
    json.literal("schema", "1");
    json.objects("rules", rules, [&](const Rule& rule) {
      json.literal("number", std::to_string(++number));
      json.text("file", file_of(rule));
      json.literal("line", std::to_string(rule.line));
      json.text("text", texts[number - 1]);
      json.flag("is_users", rule.is_users);
    });
  });
  return json.take();
}

std::string rules_as_text(const Rules& rules) {
  if (rules.empty()) return "There are no rules. `cleat prefer` and `cleat hide` make some.\n";
  const Strings texts = texts_of(rules);
  std::string text;
  for (size_t at = 0; at < rules.size(); ++at) {
    const Rule& rule = rules[at];
    if (at == 0 || file_of(rule) != file_of(rules[at - 1])) {
      text += concat({printable(file_of(rule)), rule.is_users ? " (yours)\n" : "\n"});
    }
    text += concat(
        {"  ", std::to_string(at + 1), "  ", printable(replace_all(texts[at], "\t", " ")), "\n"});
  }
  return text;
}

Rule removable_rule(const RuleBook& book, size_t number) {
  const Rules rules = in_listed_order(book.rules());
  const std::string name = concat({"rule ", std::to_string(number)});
  if (number == 0 || number > rules.size()) {
    throw std::runtime_error(concat({"there is no ", name, "; `cleat rules` lists them"}));
  }
  const Rule& rule = rules[number - 1];
  if (rule.is_users) return rule;
  throw std::runtime_error(
      printable(concat({name, " is not one of yours; its owner can change it at ", rule.place})));
}

}  // namespace

int list_rules(const Options& options) {
  const RuleBook book(required_loader());
  for (const auto& mistake : book.inputs().findings) log(LogLevel::warn, {}, mistake);
  const Rules rules = in_listed_order(book.rules());
  os::Output().write(options.json ? rules_as_json(rules) : rules_as_text(rules));
  return exit_good;
}

int remove_rule(size_t number) {
  const RuleBook unlocked(required_loader());
  removable_rule(unlocked, number);  // the lock makes the folder, which a refusal must not
  const os::EditLock lock(unlocked.folder());
  const Rule rule = removable_rule(RuleBook(required_loader()), number);
  const std::string file = file_of(rule);
  const std::string text = texts_of({rule}).front();
  write_rules_file(file, without_line(read_rules_file(file), file, rule.line));
  os::Output().write(printable(concat({"Removed from ", file, ": ", text})) + "\n");
  return exit_good;
}

}  // namespace cleat::cli
