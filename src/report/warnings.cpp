#include "report/report.h"

#include "messages/escape.h"
#include "messages/log.h"

namespace cleat {
namespace {

void warn_about(const Report& report) {
  const bool no_device = report.usable_devices() == 0;
  const auto is_due = [&](const Message& message) {
    return message.warn == Warn::always || (message.warn == Warn::if_no_device && no_device);
  };
  for (const auto& note : report.notes) {
    const Message message = message_for(note);
    // A folder or a rules file that cannot be read changes what is offered without a trace.
    if (is_due(message) || message.status == Status::skipped) log(LogLevel::warn, {}, note);
  }
  for (const auto& driver : report.drivers) {
    const Message message = explanation_of(driver);
    if (!is_due(message)) continue;
    const bool withheld = message.warn == Warn::always;
    log_text(LogLevel::warn,
             printable(concat({driver.candidate.label, withheld ? " is withheld: " : ": ",
                               message.in_one_line()})));
  }
  for (const auto& layer : report.layers) {
    const Finding& failure = layer.outcome.failure;
    if (failure && failure.cause != Cause::duplicate) {
      log_text(LogLevel::warn, printable(concat({"layer ", layer.candidate.label,
                                                 " is skipped: ", message_for(failure).reason})));
    }
  }
}

}  // namespace

Message explanation_of(const DriverReport& driver) {
  Message message = message_for(driver.reason, driver.candidate.label);
  if (!driver.reason || driver.notes.empty()) return message;
  const Message note = message_for(driver.notes.front(), driver.candidate.label);
  // A failure to load that has been traced to a library needs no second opinion.
  if (message.status == Status::failed && !message.remedy.empty() &&
      driver.reason.cause != Cause::driver_error) {
    return message;
  }
  message.reason += concat({"; ", note.reason});
  if (!note.remedy.empty()) message.remedy = note.remedy;
  message.warn = std::max(message.warn, note.warn);
  return message;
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
    warn_about(report_of_loading(loading, Depth::brief));
  }
  if (is_logged(LogLevel::info)) {
    const TextStyle style{.verbose = is_logged(LogLevel::debug)};
    log_text(LogLevel::info, text_report(report_of_loading(loading, Depth::full), style));
  }
}

}  // namespace cleat
