#include "report/report.h"

#include "messages/escape.h"
#include "messages/log.h"

namespace cleat {
namespace {

void warn_about(const Account& account) {
  const bool no_device = account.usable_devices() == 0;
  const auto is_due = [&](const Words& words) {
    return words.warn == Warn::always || (words.warn == Warn::if_no_device && no_device);
  };
  for (const auto& note : account.notes) {
    const Words words = words_for(note);
    // A folder or a rules file that cannot be read changes what is offered without a trace.
    if (is_due(words) || words.status == Status::skipped) log(LogLevel::warn, {}, note);
  }
  for (const auto& driver : account.drivers) {
    const Words words = explanation_of(driver);
    if (!is_due(words)) continue;
    const bool withheld = words.warn == Warn::always;
    log_text(LogLevel::warn,
             printable(concat({driver.candidate.label, withheld ? " is withheld: " : ": ",
                               words.in_one_line()})));
  }
  for (const auto& layer : account.layers) {
    const Finding& failure = layer.outcome.failure;
    if (failure && failure.cause != Cause::duplicate) {
      log_text(LogLevel::warn, printable(concat({"layer ", layer.candidate.label,
                                                 " is skipped: ", words_for(failure).reason})));
    }
  }
}

}  // namespace

Words explanation_of(const DriverAccount& driver) {
  Words words = words_for(driver.reason, driver.candidate.label);
  if (!driver.reason || driver.notes.empty()) return words;
  const Words note = words_for(driver.notes.front(), driver.candidate.label);
  // A failure to load that has been traced to a library needs no second opinion.
  if (words.status == Status::failed && !words.remedy.empty() &&
      driver.reason.cause != Cause::driver_error) {
    return words;
  }
  words.reason += concat({"; ", note.reason});
  if (!note.remedy.empty()) words.remedy = note.remedy;
  words.warn = std::max(words.warn, note.warn);
  return words;
}

std::string_view device_type_name(uint64_t type) {
  if ((type & CL_DEVICE_TYPE_GPU) != 0) return "GPU";
  if ((type & CL_DEVICE_TYPE_CPU) != 0) return "CPU";
  if ((type & CL_DEVICE_TYPE_CUSTOM) != 0) return "custom";
  return (type & CL_DEVICE_TYPE_ACCELERATOR) != 0 ? "accelerator" : "other";
}

std::string_view name_of_origin(Plan::Origin origin) {
  if (origin == Plan::Origin::unrehearsed) return "none";
  return origin == Plan::Origin::cached ? "cached" : "fresh";
}

std::string milliseconds_text(int64_t microseconds) {
  return concat({decimal(microseconds / 1000), ".", decimal(microseconds % 1000 / 100)});
}

void log_start_up(const Loading& loading, bool with_warnings) {
  if (with_warnings && is_logged(LogLevel::warn)) {
    warn_about(account_of_loading(loading, Depth::brief));
  }
  if (is_logged(LogLevel::info)) {
    const TextStyle style{.verbose = is_logged(LogLevel::debug)};
    log_text(LogLevel::info, text_report(account_of_loading(loading, Depth::full), style));
  }
}

}  // namespace cleat
