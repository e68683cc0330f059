#include <algorithm>

#include "base/escape.h"
#include "base/log.h"
#include "explain/report/report.h"
#include "loader/explain.h"
#include "loader/loading/answers.h"
#include "loader/start_up.h"

namespace cleat {
namespace {

// A quick test, which spares most starts the making of a report that would warn of nothing.
bool may_need_warnings(const Survey& survey) {
  const Inputs& inputs = survey.inputs;
  const Account account = guard::account_of(survey);
  if (!inputs.findings.empty() || !account.findings.empty() ||
      std::ranges::any_of(account.endings, &Ending::keeps_happening) ||
      !inputs.discovery.layers.empty() || filters_devices(survey) ||
      inputs.settings.default_platform) {
    return true;
  }
  bool has_device = false;
  for (const auto& driver : survey.drivers) {
    if (driver.is(Use::withhold) || driver.decision.reason.cause == Cause::clash) return true;
    has_device =
        has_device || (driver.is(Use::load) && device_count(driver.forecast.result.platforms) != 0);
  }
  return !has_device;
}

// The driver may have been mended since, and this start may never get as far as that call.
void warn_when_call_is_made(const Finding& keeps_ending, const Report& report) {
  for (size_t at = 0; at < report.drivers.size(); ++at) {
    if (report.drivers[at].candidate.label != keeps_ending.facts[1]) continue;
    hold_back_warning(at, keeps_ending.facts[2], keeps_ending);
  }
}

void log_warnings(const Report& report) {
  // Where CLEAT_DEVICES has left none, its own warning says all.
  const auto rows = device_rows(report);
  const bool no_device =
      report.usable_devices() == 0 && (rows.empty() || !rows.front().device->choice.index);
  const auto is_due = [&](const Message& message) {
    return message.warn == Warn::always || (message.warn == Warn::if_no_device && no_device);
  };
  for (const auto& note : report.notes) {
    const Message message = message_for(note);
    if (note.cause == Cause::keeps_ending) warn_when_call_is_made(note, report);
    // A folder or a rules file that cannot be read changes what is offered without a trace.
    if (is_due(message) || message.status == Status::skipped) log(LogLevel::warn, {}, note);
  }
  for (const auto& driver : report.drivers) {
    const Message message = driver.explanation();
    if (!is_due(message)) continue;
    const char* verb = message.warn == Warn::always ? " is withheld: " : ": ";
    log_text(LogLevel::warn,
             printable(concat({driver.candidate.label, verb, message.in_one_line()})));
  }
  for (const auto& [layer, outcome] : report.layers) {
    if (!outcome.failure || outcome.failure.cause == Cause::duplicate) continue;
    log_text(LogLevel::warn, printable(concat({"layer ", layer.label, " is skipped: ",
                                               message_for(outcome.failure).reason})));
  }
}

}  // namespace

void log_start_up(const StartUp& start, bool with_warnings) {
  const auto& layers = start.loading.layers;
  if (with_warnings && is_logged(LogLevel::warn) && may_need_warnings(start.survey)) {
    log_warnings(make_report(start.survey, layers, ReportKind::brief));
  }
  if (!is_logged(LogLevel::info)) return;
  const TextStyle style{.verbose = is_logged(LogLevel::debug)};
  log_text(
      LogLevel::info,
      text_report(make_report(*with_fresh_answers(start.survey), layers, ReportKind::full), style));
}

}  // namespace cleat
