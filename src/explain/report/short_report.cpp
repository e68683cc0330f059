// The default report: the verdict, the devices that work, and then only what needs action.
#include <algorithm>

#include "base/escape.h"
#include "build_config.h"
#include "explain/messages/wrap.h"
#include "explain/report/triage.h"
#include "loader/settings/environment.h"
#include "os/conventions.h"

namespace cleat {
namespace {

class ShortReport {
 public:
  ShortReport(const Report& report, TextStyle style) : report_(report), style_(style) {}

  std::string write() {
    const Headline headline = headline_of(report_);
    for (const auto& line : wrap_text(printable(headline.text), columns, columns)) {
      text_ += colored(line, headline.color, style_) + '\n';
    }
    write_devices();
    const Triage sorted = triage(report_);
    write_problems(sorted.problems);
    write_how_to_keep_a_variable(sorted.problems);
    write_endings();
    if (!sorted.problems.empty() || !report_.endings.empty()) text_ += '\n';
    write_names("Drivers with no device here: ", sorted.idle);
    for (const auto& note : report_.notes) {
      if (note.cause == Cause::empty_platform_listed) write_remedy(message_for(note));
    }
    write_names("Drivers that are left out: ", sorted.left_out);
    Strings layers;
    for (const auto& [layer, outcome] : report_.layers) {
      if (!outcome.failure) layers.push_back(layer.label);
    }
    write_names("Layers: ", layers);
    for (const auto& note : report_.other_programs) write_message("Note: ", message_for(note));
    write_wrapped({}, concat({"Loader: Cleat ", build::version, ", ", report_.own_file}));
    return std::move(text_);
  }

 private:
  static constexpr size_t columns = 100;
  static constexpr std::string_view indent = "    ";
  static constexpr size_t room = columns - indent.size();

  // `used` columns of the line have been written.
  void finish_wrapped(size_t used, std::string_view raw) {
    const Strings lines = wrap_text(printable(raw), columns - std::min(used, columns), room);
    text_ += join(lines, concat({"\n", indent})) + '\n';
  }

  void write_wrapped(std::string_view start, std::string_view raw) {
    text_ += start;
    finish_wrapped(start.size(), raw);
  }

  void write_remedy(const Message& message) {
    for (const auto& line : wrap_remedy(printable(message.remedy), room)) {
      text_ += concat({indent, line, "\n"});
    }
  }

  void write_message(std::string_view start, const Message& message) {
    write_wrapped(start, message.reason);
    write_remedy(message);
  }

  // Devices that are alike share a line.
  void write_devices() {
    constexpr size_t most_lines = 8;
    std::vector<std::pair<std::string, size_t>> kinds;
    for (const auto& row : device_rows(report_)) {
      if (!is_usable(row, report_)) continue;
      const std::string others = join(withheld_from(row), ", ");
      const std::string line =
          concat({device_type_name(row.device->type), ": ", row.device->name, " (",
                  row.driver->candidate.label, row.driver->repairs.empty() ? "" : ", repaired", ")",
                  others.empty() ? "" : ", withheld from ", others});
      if (kinds.empty() || kinds.back().first != line) kinds.emplace_back(line, 0);
      ++kinds.back().second;
    }
    for (size_t at = 0; at < std::min(kinds.size(), most_lines); ++at) {
      const auto& [line, count] = kinds[at];
      write_wrapped("  ",
                    count == 1 ? line : concat({line, ", ", std::to_string(count), " of them"}));
    }
    if (kinds.size() > most_lines) write_wrapped("  ", "... and more, which `cleat devices` lists");
  }

  void write_problems(const std::vector<Problem>& problems) {
    constexpr ptrdiff_t most_lines = 14;  // with the rest, about a screen
    if (!problems.empty()) text_ += '\n';
    const auto start = static_cast<ptrdiff_t>(text_.size());
    size_t left = problems.size();
    for (const auto& problem : problems) {
      if (std::count(text_.begin() + start, text_.end(), '\n') >= most_lines) break;
      write_problem(problem);
      --left;
    }
    if (left == 0) return;
    text_ += concat({"... and ", std::to_string(left), " more, which the verbose report lists\n"});
  }

  void write_problem(const Problem& problem) {
    const Message& first = problem.messages.front();
    if (problem.subject.empty()) return write_message("Note: ", first);
    const std::string subject = printable(problem.subject);
    const std::string_view status = name_of_status(problem.status);
    text_ += concat({subject, "  ", colored(status, color_of(problem.status), style_)});
    const size_t used = subject.size() + status.size() + 4;
    // The reason starts on a line of its own if not even its first word fits.
    const bool fits = used + printable(split(first.reason, ' ').front()).size() <= columns;
    text_ += fits ? "  " : concat({"\n", indent});
    finish_wrapped(fits ? used : indent.size(), first.reason);
    write_build_log(problem.build_log);
    write_remedy(first);
    for (size_t at = 1; at < problem.messages.size(); ++at) {
      write_message("  Also, ", problem.messages[at]);
    }
  }

  // The reason has one line of it already.
  void write_build_log(const std::string& log) {
    constexpr size_t most_lines = 8;
    const Strings lines = split_list(log, '\n');
    if (lines.size() < 2) return;
    for (size_t at = 0; at < std::min(lines.size(), most_lines); ++at) {
      write_wrapped("    | ", lines[at]);
    }
    if (lines.size() > most_lines) text_ += "    | ... the verbose report has more\n";
  }

  // For the first variable that a remedy sets. The dynamic linker's are for one program alone.
  void write_how_to_keep_a_variable(const std::vector<Problem>& problems) {
    for (const auto& problem : problems) {
      const std::string& variable = problem.messages.front().variable;
      if (variable.empty() || variable.starts_with("LD_")) continue;
      const bool is_own = variable.starts_with("CLEAT_") && !report_.settings_file.empty();
      const std::string elsewhere = os::conventions.shell_is_cmd
                                        ? "set it with setx"
                                        : "put it in /etc/environment and log in again";
      write_wrapped({}, concat({"To make a variable last, also for programs started from an icon, ",
                                is_own ? "put it in " + report_.settings_file : elsewhere}));
      return;
    }
  }

  void write_endings() {
    constexpr size_t most_endings = 3;
    if (!report_.endings.empty()) text_ += concat({"\n", endings_heading, "\n"});
    for (size_t at = 0; at < std::min(report_.endings.size(), most_endings); ++at) {
      write_wrapped("  ", message_for(finding_for(report_.endings[at])).reason);
    }
  }

  // One line, unless the first name alone is longer.
  void write_names(std::string_view heading, Strings names) {
    if (names.empty()) return;
    const size_t count = names.size();
    std::string line = join(names, ", ");
    while (names.size() > 1 && heading.size() + line.size() > columns) {
      names.pop_back();
      line = concat({join(names, ", "), " and ", std::to_string(count - names.size()), " more"});
    }
    write_wrapped({}, concat({heading, line}));
  }

  const Report& report_;
  const TextStyle style_;
  std::string text_;
};

}  // namespace

std::string short_report(const Report& report, TextStyle style) {
  return ShortReport(report, style).write();
}

}  // namespace cleat
