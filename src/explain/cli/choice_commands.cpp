// `cleat prefer`, `cleat hide` and `cleat devices --for`. Rules are tried here on the library's
// list of devices, so that a bad choice is never written.
#include <algorithm>

#include "base/escape.h"
#include "explain/cli/commands.h"
#include "explain/cli/os/console.h"
#include "explain/cli/os/editing.h"
#include "explain/cli/rule_book.h"
#include "explain/cli/term_rules.h"
#include "explain/report/inventory.h"
#include "loader/discovery/rules/write.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::cli {
namespace {

void CL_CALLBACK keep_inventory(const char* bytes, size_t size, void* text) {
  static_cast<std::string*>(text)->assign(bytes, size);
}

std::vector<DriverReport> fetch_inventory() {
  std::string bytes;
  reinterpret_cast<GiveInventory>(function_of_loader(inventory_function))(keep_inventory, &bytes);
  if (auto drivers = decode_inventory(bytes)) return std::move(*drivers);
  throw std::runtime_error(required_loader() + " gave no list of devices; reinstall Cleat");
}

// A relative path would mean nothing to the program.
std::string program_glob(const std::string& program) {
  return is_bare_name(program) || program.starts_with('*') ? program : os::absolute(program);
}

class Preview {
 public:
  // What the program would be offered under these rules. With no program, one that no rule names.
  Report devices(const Rules& rules, const std::string& program,
                 const Selector& selector = {}) const {
    Inputs inputs = book.inputs();
    Strings paths;
    if (!program.empty()) {
      const std::string file = locate_program(program, inputs.settings.environment);
      paths = {file, os::real_path(file)};
    }
    inputs.rules = rules_in_force(rules, inputs.discovery, paths);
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
  size_t print(const Rules& rules, const std::string& program, const Options& options) const {
    const Report report = devices(rules, program, book.inputs().selector);
    output.write(options.json ? json_devices(report) : device_table(report));
    return report.usable_devices();
  }

  const os::Output output;  // before any driver can print
  RuleBook book;

 private:
  std::vector<DriverReport> drivers_ = fetch_inventory();
};

// An empty name stands for all the programs that no rule names.
Strings programs_named_in(const Rules& rules) {
  Strings programs = {""};
  for (const auto& rule : rules) {
    for (const auto& condition : rule.conditions) {
      if (condition.field == Condition::Field::program) add_once(programs, condition.value);
    }
  }
  return programs;
}

class Choice {
 public:
  Choice(const Preview& preview, const std::string& term, Rule::Action action, std::string program)
      : preview_(preview), term_(term), program_(std::move(program)) {
    const Report now = preview.devices(preview.book.rules(), program_);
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
    const Rules after = book.rules_with(text);
    for (const auto& program : programs_named_in(after)) {
      if (preview_.devices(after, program).usable_devices() == 0 &&
          (program == program_ || preview_.devices(book.rules(), program).usable_devices() != 0)) {
        throw Refusal(concat({"hiding ", term_, " would leave no device",
                              program.empty() ? "" : " for ", program}),
                      exit_bad);
      }
    }
    return text;
  }

 private:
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

void warn_if_out_of_reach(const std::string& program, const Settings& settings) {
  if (settings.privileged) warn("programs that are elevated, as this one is, ignore your rules");
  if (!program.empty() && program.find_first_of("*?") == std::string::npos &&
      !os::stamp_of(locate_program(program, settings.environment)).exists()) {
    warn(program + " was not found; the rule will hold for any program of that name");
  }
}

int make_choice(Rule::Action action, const std::string& term, const std::string& program,
                const Options& options) {
  Preview preview;
  try {
    const Choice choice(preview, term, action, program);
    choice.contents();  // the lock makes the folder, which a refusal must not
    const os::EditLock lock(preview.book.folder());
    preview.book = RuleBook();
    const std::string file = preview.book.own_file();
    const std::string contents = choice.contents();
    const bool is_new = contents != read_rules_file(file);
    if (is_new) write_rules_file(file, contents);

    std::string said = concat({is_new ? "Written to " : "Already in ", printable(file), ":\n"});
    for (const auto& rule : choice.rules()) said += concat({"  ", rule_line(rule), "\n"});
    said += program.empty() ? "\n" : concat({"\nFor ", printable(program), ":\n"});
    if (!options.json) preview.output.write(said);
    preview.print(preview.book.rules_with(contents), program, options);
  } catch (const Refusal& refusal) {
    warn(concat({refusal.what(), ". Nothing was written."}));
    preview.print(preview.book.rules(), program, options);
    return refusal.status;
  }
  warn_if_out_of_reach(program, preview.book.inputs().settings);
  return exit_good;
}

}  // namespace

int show_devices_for(const std::string& program, const Options& options) {
  const Preview preview;
  const size_t offered = preview.print(preview.book.rules(), program_glob(program), options);
  return offered > 0 ? exit_good : exit_bad;
}

int prefer_devices(const std::string& term, const std::string& program, const Options& options) {
  return make_choice(Rule::Action::prefer, term, program_glob(program), options);
}

int hide_devices(const std::string& term, const std::string& program, const Options& options) {
  return make_choice(Rule::Action::hide, term, program_glob(program), options);
}

}  // namespace cleat::cli
