// `cleat prefer`, `cleat hide` and `cleat devices --for`. Rules are tried here on the library's
// list of devices, so that a bad choice is never written.
#include <algorithm>
#include <map>
#include <set>

#include "base/escape.h"
#include "command/commands.h"
#include "command/os/console.h"
#include "command/os/editing.h"
#include "command/rule_book.h"
#include "command/rule_writing.h"
#include "command/subject.h"
#include "command/term_rules.h"
#include "explain/report/inventory.h"
#include "loader/discovery/system_loader.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

void CL_CALLBACK keep_inventory(const char* bytes, size_t size, void* text) {
  static_cast<std::string*>(text)->assign(bytes, size);
}

std::vector<DriverReport> fetch_inventory(const std::string& loader) {
  std::string bytes;
  reinterpret_cast<GiveInventory>(function_of_loader(inventory_function))(loader.c_str(),
                                                                          keep_inventory, &bytes);
  if (auto drivers = decode_inventory(bytes)) return std::move(*drivers);
  throw std::runtime_error(required_loader() + " gave no list of devices; reinstall Cleat");
}

class Preview {
 public:
  explicit Preview(const std::string& program) : subject(program) {}

  // What a program with these paths would be offered under these rules.
  Report devices(const Rules& rules, const Strings& paths, const Selector& selector = {}) const {
    Inputs inputs = book.inputs();
    inputs.rules = rules_in_force(rules, inputs.discovery, paths, os::Confinement::none);
    Report report;
    report.drivers = drivers_;
    PlatformOrder order;
    for (size_t at = 0; at < report.drivers.size(); ++at) {
      DriverReport& driver = report.drivers[at];
      DriverResult& result = driver.result;
      if (!driver.is_in_choice && result.failure.cause != Cause::denied) continue;
      result.failure = denial(inputs.rules, driver.candidate.library, result.platforms);
      driver.offered = !result.failure;
      if (driver.offered) add_platforms(order, driver.candidate, at, result.platforms);
    }
    choose_devices(order, inputs, selector);
    return report;
  }

  // As `cleat devices` would show them in this shell. Returns the number on offer.
  size_t print(const Rules& rules, const Options& options) const {
    const Report report = devices(rules, subject.paths, book.inputs().selector);
    output.write(options.json ? json_devices(report) : device_table(report));
    return report.usable_devices();
  }

  const os::Output output;  // before any driver can print
  const Subject subject;
  RuleBook book{subject.loader()};

 private:
  std::vector<DriverReport> drivers_ = fetch_inventory(subject.loader());
};

// Finds the rules that may hold for a program, without going through those for all the others.
class RulesByProgram {
 public:
  explicit RulesByProgram(Rules rules) : rules_(std::move(rules)) {
    for (size_t at = 0; at < rules_.size(); ++at) {
      const auto& conditions = rules_[at].conditions;
      const auto named =
          std::ranges::find(conditions, Condition::Field::program, &Condition::field);
      const std::string program = named != conditions.end() ? named->value : "";
      programs.insert(program);
      numbers_.emplace(program_key(program), at);
    }
  }

  Rules rules_for(const std::string& program) const {
    std::set<size_t> numbers;
    for (const auto& key : {std::string(), program_key(program)}) {
      for (auto [at, end] = numbers_.equal_range(key); at != end; ++at) numbers.insert(at->second);
    }
    Rules rules;
    for (const size_t at : numbers) rules.push_back(rules_[at]);
    return rules;
  }

  std::set<std::string> programs{""};  // an empty name stands for all that no rule names

 private:
  Rules rules_;
  std::multimap<std::string, size_t> numbers_;
};

class Choice {
 public:
  Choice(const Preview& preview, const std::string& term, Rule::Action action)
      : preview_(preview), term_(term), program_(preview.subject.glob) {
    const Report now = preview.devices(preview.book.rules(), preview.subject.paths);
    rules_ = rules_for_term(term, action, now);
    if (action == Rule::Action::prefer) require_one_on_offer(now);
    for (auto& rule : rules_) {
      if (program_.empty()) continue;
      rule.conditions.push_back({.field = Condition::Field::program, .value = program_});
    }
  }

  const Rules& rules() const { return rules_; }

  // Of the user's file, once it has the new rules.
  std::string contents() const {
    const RuleBook& book = preview_.book;
    std::string text = read_rules_file(book.own_file());
    // The last one first, since each `prefer` goes before the others.
    for (size_t left = rules_.size(); left > 0; --left) {
      text = required_text(with_rule(text, book.own_file(), rules_[left - 1]));
    }
    if (rules_.front().action == Rule::Action::hide) require_one_left(book.rules_with(text));
    return text;
  }

 private:
  void require_one_left(Rules rules) const {
    const RulesByProgram before(preview_.book.rules());
    const RulesByProgram after(std::move(rules));
    for (const auto& program : after.programs) {
      const bool is_subject = program == program_;
      Strings paths = is_subject ? preview_.subject.paths : Strings();
      if (!is_subject && !program.empty()) {
        paths = {locate_program(program, preview_.book.inputs().settings.environment)};
      }
      const auto has_device = [&](const RulesByProgram& by) {
        return preview_.devices(by.rules_for(program), paths).usable_devices() != 0;
      };
      if (has_device(after) || (!is_subject && !has_device(before))) continue;
      throw Refusal(concat({"hiding ", term_, " would leave no device",
                            program.empty() ? "" : " for ", program}),
                    exit_bad);
    }
  }

  void require_one_on_offer(const Report& now) const {
    for (const auto& row : device_rows(now)) {
      const auto matches = [&](const Rule& rule) { return matches_device(rule, row); };
      if (row.device->choice.index && std::ranges::any_of(rules_, matches)) return;
    }
    throw Refusal(term_ + " matches no device that is offered", exit_bad);
  }

  const Preview& preview_;
  std::string term_;
  std::string program_;
  Rules rules_;
};

void warn_if_out_of_reach(const Subject& subject, const Settings& settings) {
  if (settings.privileged) warn("programs that are elevated, as this one is, ignore your rules");
  const std::string& program = subject.glob;
  if (!program.empty() && program.find_first_of("*?") == std::string::npos &&
      !os::stamp_of(subject.model.named).exists()) {
    warn(program + " was not found; the rule will hold for any program of that name");
  }
  warn_if_not_reached(subject);
  if (!subject.model.closure.empty()) return;
  if (const Finding other = other_system_loader(settings.environment, required_loader())) {
    warn(message_for(other).reason +
         ", so the rule reaches only those that ship Cleat or are started with `cleat run`");
  }
}

int make_choice(Rule::Action action, const std::string& term, const std::string& name,
                const Options& options) {
  Preview preview(name);
  const std::string& program = preview.subject.glob;
  try {
    const Choice choice(preview, term, action);
    choice.contents();  // the lock makes the folder, which a refusal must not
    const os::EditLock lock(preview.book.folder());
    preview.book = RuleBook(preview.subject.loader());
    const std::string file = preview.book.own_file();
    const std::string contents = choice.contents();
    const bool is_new = contents != read_rules_file(file);
    if (is_new) write_rules_file(file, contents);

    std::string said = concat({is_new ? "Written to " : "Already in ", printable(file), ":\n"});
    for (const auto& rule : choice.rules()) said += concat({"  ", rule_line(rule), "\n"});
    said += program.empty() ? "\n" : concat({"\nFor ", printable(program), ":\n"});
    if (!options.json) preview.output.write(said);
    preview.print(preview.book.rules_with(contents), options);
  } catch (const Refusal& refusal) {
    warn(concat({refusal.what(), ". Nothing was written."}));
    preview.print(preview.book.rules(), options);
    return refusal.status;
  }
  warn_if_out_of_reach(preview.subject, preview.book.inputs().settings);
  return exit_good;
}

}  // namespace

int show_devices_for(const std::string& program, const Options& options) {
  const Preview preview(program);
  const size_t offered = preview.print(preview.book.rules(), options);
  warn_if_not_reached(preview.subject);
  return offered > 0 ? exit_good : exit_bad;
}

int prefer_devices(const std::string& term, const std::string& program, const Options& options) {
  return make_choice(Rule::Action::prefer, term, program, options);
}

int hide_devices(const std::string& term, const std::string& program, const Options& options) {
  return make_choice(Rule::Action::hide, term, program, options);
}

}  // namespace cleat::cli
