// One driver's part of the report, read from its record.
//
// A driver's platforms may be known from three places. The report takes the best that there is:
// what the driver has said in this process, or else a check's result, or else the forecast from a
// child. So rusticl, which was left unloaded, shows the forecast's empty platform and a note that
// says why, while PoCL shows the devices that it lists now.
#include <algorithm>

#include "explain/report/report.h"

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

// A check loads nothing into this process. Its children have tested every driver that would load.
void describe_checked(DriverReport& report, const DriverRecord& driver,
                      const DriverAccount& account) {
  report.result = account.checked;
  if (!driver.forecast.is_known) report.result.failure = cause::not_checked{};
  report.start_milliseconds = driver.forecast.milliseconds;
}

void describe_by_forecast(DriverReport& report, const DriverRecord& driver) {
  report.result = driver.forecast.result;
  if (driver.is(Use::no_hardware)) {
    report.result.notes.push_back(driver.decision.reason);  // it has not failed
  } else {
    report.result.failure = driver.decision.reason;
  }
}

// Start-up may have learnt no more than the number of platforms, or of devices.
bool is_forecast_refuted(const Driver& loaded, const std::vector<PlatformInfo>& forecast) {
  return forecast.size() != loaded.platforms.size() ||
         (loaded.reached == Stage::count && !have_same_counts(loaded.result.platforms, forecast));
}

void add_own_answers(DriverReport& report, const Live& live) {
  const Driver& loaded = live.driver;
  const DriverResult& said = live.fresh ? live.fresh->result : loaded.result;
  DriverResult& result = report.result;
  result.notes.insert(result.notes.end(), said.notes.begin(), said.notes.end());
  if (live.fresh) {
    result.failure = said.failure;
    result.platforms = said.platforms;
  } else if (loaded.reached >= Stage::describe && !said.failure) {
    result.platforms = said.platforms;
  } else if (report.offered && is_forecast_refuted(loaded, result.platforms)) {
    result.platforms.assign(loaded.platforms.size(), {});
    report.devices_known = false;
  }
  report.candidate.library = loaded.opened.library;
}

void add_times(DriverReport& report, const DriverRecord& driver) {
  const Driver& loaded = driver.live.driver;
  report.load_microseconds = loaded.microseconds;
  const int64_t asking = driver.live.fresh ? driver.live.fresh->microseconds : 0;
  report.start_milliseconds = (loaded.microseconds + asking) / 1000;
  // If start-up has counted the devices, only the child has timed that.
  if (loaded.reached >= Stage::count) {
    report.start_milliseconds = std::max(report.start_milliseconds, driver.forecast.milliseconds);
  }
}

// An unregistered driver is either in use, and the report says how to register it, or it is not.
void describe_adoption(DriverReport& report, bool is_checked) {
  DriverResult& result = report.result;
  if (is_checked && (!report.offered || device_count(result.platforms) == 0)) {
    result.failure = not_registered(report.candidate);
    report.offered = false;
    report.is_in_choice = false;
  } else if (report.offered) {
    std::erase_if(result.notes,
                  [](const Finding& note) { return note.cause == Cause::not_adopted; });
    result.notes.push_back(cause::adopted{.library = report.candidate.library,
                                          .icd_file = report.candidate.usual_entry});
  }
}

}  // namespace

bool may_explain_failure(const Finding& note) {
  using enum Cause;
  constexpr std::array asides = {replaces_signals, dies_when_identified, adopted,
                                 gets_every_call,  cannot_have_device,   brings_llvm};
  return std::ranges::count(asides, note.cause) == 0;
}

bool has_faulty_device(const DriverReport& driver) {
  return std::ranges::any_of(driver.result.platforms, [](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices,
                               [](const DeviceInfo& device) { return bool{device.fault}; });
  });
}

DriverReport report_on(const DriverRecord& driver, const DriverAccount& account, ReportKind kind) {
  DriverReport report{.candidate = driver.candidate,
                      .repairs = repairs_of(driver, account),
                      .withheld_elsewhere = account.withheld_elsewhere};
  const bool is_checked = kind == ReportKind::check && driver.is(Use::load);
  if (is_checked) {
    describe_checked(report, driver, account);
  } else {
    describe_by_forecast(report, driver);
  }
  Findings& notes = report.result.notes;
  if (driver.decision.note) notes.insert(notes.begin(), driver.decision.note);

  report.offered = driver.is(Use::load) && !report.result.failure;
  report.is_in_choice = report.offered || driver.is(Use::no_hardware) || driver.is(Use::unwanted) ||
                        driver.is(Use::fallback);
  if (driver.was_opened()) add_own_answers(report, driver.live);
  if (driver.live.driver.is_open()) add_times(report, driver);
  if (is_unregistered(driver.candidate)) describe_adoption(report, is_checked);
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

// For example "it found no device on this machine; this user has no permission to open /dev/kfd",
// with the remedy of the second part.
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
  // Two causes keep the first remedy. Nothing links a failure to the temporary folder, and a driver
  // that dies for lack of its hardware is best left out.
  if (cause->cause == Cause::temporary_folder_unwritable) {
    message.remedy = std::string(trim(concat({note.remedy, " ", message.remedy})));
  } else if (!note.remedy.empty() &&
             (cause->cause != Cause::no_hardware || !is_death(result.failure))) {
    message.remedy = note.remedy;
  }
  message.warn = std::max(message.warn, note.warn);
  return message;
}

}  // namespace cleat
