#include "base/log.h"

#include <atomic>

#include "base/escape.h"
#include "explain/messages/wording.h"
#include "loader/api/answers.h"
#include "os/process.h"

namespace cleat {
namespace {

constinit std::atomic<LogLevel> current_log_level{LogLevel::warn};
constinit std::atomic<os::Confinement> log_confinement{os::Confinement::none};

struct HeldWarning {
  size_t driver;
  std::string call;
  std::string line;
  std::atomic<bool> is_printed{false};
};
constinit std::atomic<HeldWarning*> held_warning{nullptr};  // never freed: calls go on during exit

}  // namespace

void set_up_log(LogLevel level, os::Confinement confinement) {
  current_log_level = level;
  log_confinement = confinement;
}

bool is_logged(LogLevel level) { return level <= current_log_level; }

std::string reason_for(const Finding& finding) { return message_for(finding).reason; }

void log(LogLevel level, std::string_view subject, const Finding& finding) {
  if (!is_logged(level)) return;
  const std::string message = message_for(finding, subject).in_one_line();
  log_text(level, printable(concat({subject, subject.empty() ? "" : ": ", message})));
}

void hold_back_warning(size_t driver, std::string_view call, const Finding& finding) {
  if (held_warning != nullptr) return;
  std::string line = concat({"cleat: ", printable(message_for(finding).in_one_line()), "\n"});
  held_warning = new HeldWarning{driver, std::string(call), std::move(line)};
}

void log_warning_held_for(size_t driver, std::string_view call) {
  HeldWarning* held = held_warning;
  if (held != nullptr && held->driver == driver && held->call == call &&
      !held->is_printed.exchange(true)) {
    const os::CallerShield shield;
    // Windows needs memory to print it, and the program's call must go on without.
    unless_out_of_memory([&] {
      os::write_to_log(held->line, log_confinement);
      return CL_SUCCESS;
    });
  }
}

void log_text(LogLevel level, std::string_view text) {
  if (!is_logged(level)) return;
  std::string lines;
  for (const auto& line : split_list(text, '\n')) lines += concat({"cleat: ", line, "\n"});
  os::write_to_log(lines, log_confinement);
}

}  // namespace cleat
