#include "base/log.h"

#include <atomic>

#include "base/escape.h"
#include "explain/messages/wording.h"
#include "os/process.h"

namespace cleat {
namespace {

constinit std::atomic<LogLevel> current_log_level{LogLevel::warn};
constinit std::atomic<os::Confinement> log_confinement{os::Confinement::none};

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

void log_text(LogLevel level, std::string_view text) {
  if (!is_logged(level)) return;
  std::string lines;
  for (const auto& line : split_list(text, '\n')) lines += concat({"cleat: ", line, "\n"});
  os::write_to_log(lines, log_confinement);
}

}  // namespace cleat
