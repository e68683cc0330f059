// One driver's part of the report, read from its record.
#include <algorithm>

#include "explain/report/report.h"
#include "loader/driver/query.h"
#include "os/process.h"

namespace cleat {
namespace {

Findings repairs_of(const DriverRecord& driver, const DriverAccount& account) {
  Findings repairs;
  for (const auto& preload : driver.request.preloads) {
    repairs.push_back(cause::preloaded{.file = preload.path, .displaced = preload.displaces});
  }
  repairs.insert(repairs.end(), account.repairs.begin(), account.repairs.end());
  if (driver.candidate.repair) repairs.push_back(driver.candidate.repair);
  return repairs;
}

// The plan may be months old. Only devices that start-up has described stay as they were, since the
// program's choice was made among those.
DriverResult answers_now(const DriverRecord& record) {
  Driver driver = record.live.driver;
  auto& platforms = driver.result.platforms;
  try {
    if (driver.reached < Stage::describe || device_count(platforms) == 0) {
      count_devices(driver, announce_nothing);
      describe(driver, announce_nothing);
    }
    if (is_safe_to_identify(record.forecast.result)) identify(platforms);
    for (size_t at = 0; at < platforms.size(); ++at) {
      platforms[at].calls = call_support(driver.platforms[at]);
    }
  } catch (const os::ForeignException&) {
    driver.result.failure = cause::threw{};
  }
  return std::move(driver.result);
}

void add_what_was_loaded(DriverReport& report, const DriverRecord& record, ReportKind kind) {
  const Driver& driver = record.live.driver;
  const bool asks = kind == ReportKind::full && report.offered;
  const int64_t began = os::monotonic_microseconds();
  DriverResult now = asks ? answers_now(record) : driver.result;
  DriverResult& result = report.result;
  if (asks) result.failure = now.failure;
  for (auto& note : now.notes) result.notes.push_back(std::move(note));
  if (asks || (driver.reached >= Stage::describe && !driver.result.failure)) {
    result.platforms = std::move(now.platforms);
  } else if (report.offered && (result.platforms.size() != driver.platforms.size() ||
                                (driver.reached == Stage::count &&
                                 !have_same_counts(now.platforms, result.platforms)))) {
    result.platforms.assign(driver.platforms.size(), {});
    report.devices_known = false;
  }
  report.candidate.library = driver.opened.library;
  if (!driver.is_open()) return;
  report.load_microseconds = driver.microseconds;
  const int64_t asking = asks ? os::monotonic_microseconds() - began : 0;
  // Only the rehearsal has timed a listing that start-up made.
  report.start_milliseconds =
      std::max((driver.microseconds + asking) / 1000,
               driver.reached >= Stage::count ? record.forecast.milliseconds : 0);
}

}  // namespace

bool may_explain_failure(const Finding& note) {
  using enum Cause;
  constexpr std::array asides = {replaces_signals, dies_when_identified, adopted,
                                 gets_every_call,  cannot_have_device,   brings_llvm};
  return std::ranges::count(asides, note.cause) == 0;
}

DriverReport report_on(const DriverRecord& driver, const DriverAccount& account, ReportKind kind) {
  const Decision& decision = driver.decision;
  const bool is_checked = kind == ReportKind::check && driver.is(Use::load);
  DriverReport report{driver.candidate, is_checked ? account.checked : driver.forecast.result,
                      repairs_of(driver, account)};
  report.withheld_elsewhere = account.withheld_elsewhere;
  DriverResult& result = report.result;
  if (decision.note) result.notes.insert(result.notes.begin(), decision.note);
  if (driver.is(Use::no_hardware)) {
    result.notes.push_back(decision.reason);
  } else if (!is_checked) {
    result.failure = decision.reason;
  } else if (!driver.forecast.is_known) {
    result.failure = cause::not_checked{};
  }
  if (is_checked) report.start_milliseconds = driver.forecast.milliseconds;
  if (driver.is(Use::load)) report.offered = !result.failure;
  report.is_in_choice = driver.is(Use::load)
                            ? report.offered
                            : !driver.is(Use::withhold) && !driver.is(Use::second_build);
  if (driver.was_opened()) add_what_was_loaded(report, driver, kind);

  if (is_unregistered(driver.candidate) && report.offered) {
    if (is_checked && device_count(result.platforms) == 0) {
      result.failure = not_registered(driver.candidate);
      report.offered = report.is_in_choice = false;
    } else {
      std::erase_if(result.notes,
                    [](const Finding& note) { return note.cause == Cause::not_adopted; });
      result.notes.push_back(cause::adopted{.library = report.candidate.library,
                                            .icd_file = driver.candidate.usual_entry});
    }
  } else if (is_unregistered(driver.candidate) && is_checked) {
    result.failure = not_registered(driver.candidate);
  }
  return report;
}

Status DriverReport::status() const {
  if (result.failure) return message_for(result.failure).status;
  return repairs.empty() ? Status::ok : Status::repaired;
}

size_t DriverReport::usable_devices(bool checked) const {
  if (!offered) return 0;
  if (!devices_known) return 1;  // for all anyone knows
  size_t count = 0;
  for (const auto& platform : result.platforms) {
    for (const auto& device : platform.devices) {
      count += !device.choice.removal && (!checked || (device.checked && !device.fault)) ? 1 : 0;
    }
  }
  return count;
}

Message DriverReport::explanation() const {
  Message message = message_for(result.failure, candidate.label);
  const auto cause = std::find_if(result.notes.begin(), result.notes.end(), may_explain_failure);
  if (!result.failure || cause == result.notes.end()) return message;
  // A failure to load that has been traced to a library needs no second opinion.
  if (message.status == Status::failed && !message.remedy.empty() &&
      result.failure.cause != Cause::device_busy && cause->cause != Cause::works_alone) {
    return message;
  }
  const Message note = message_for(*cause, candidate.label);
  message.reason += concat({"; ", note.reason});
  // A driver that dies for lack of its hardware is best left out.
  if (!note.remedy.empty() && (cause->cause != Cause::no_hardware || !is_death(result.failure))) {
    message.remedy = note.remedy;
  }
  message.warn = std::max(message.warn, note.warn);
  return message;
}

}  // namespace cleat
