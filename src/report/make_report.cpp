#include <algorithm>

#include "discovery/devices/choice.h"
#include "report/report.h"

namespace cleat {
namespace {

// Of a driver that has loaded.
Finding why_nothing_is_usable(const DriverReport& driver, bool checked) {
  if (driver.usable_devices(checked) != 0) return {};
  Finding removal;
  for (const auto& platform : driver.result.platforms) {
    for (const auto& device : platform.devices) {
      if (device.fault) return device.fault;
      if (!removal) {
        removal = device.choice.index ? cause::no_chosen_device{} : device.choice.removal;
      }
    }
  }
  if (device_count(driver.result.platforms) == 0) return cause::no_device{};
  return offered_devices(driver.result.platforms) == 0 ? removal : cause::not_checked{};
}

// Returns the number of platforms that are listed.
size_t apply_choice(Report& report, const Inputs& inputs) {
  PlatformOrder order;
  for (size_t index = 0; index < inputs.discovery.drivers.size(); ++index) {
    DriverReport& driver = report.drivers[index];
    if (!driver.is_in_choice) continue;
    add_platforms(order, inputs.discovery.drivers[index], index, driver.result.platforms);
    if (driver.devices_known) driver.offered = false;
  }
  choose_devices(order, inputs, inputs.selector);
  std::erase_if(
      order, [&](const auto& listed) { return bool{report.drivers[listed.owner].result.failure}; });
  for (const auto& listed : order) report.drivers[listed.owner].offered = true;
  return order.size();
}

void add_notes_on_selector(Report& report, const Inputs& inputs, bool chose_nothing) {
  Strings mistakes;
  for (const auto& term : inputs.selector) {
    if (term.kind != Term::Kind::mistake) continue;
    mistakes.push_back(term.text);
    if (!chose_nothing) report.notes.push_back(cause::bad_term{term.text});
  }
  if (!chose_nothing || inputs.selector.empty()) return;
  Strings devices;
  for (const auto& row : device_rows(report)) {
    if (!row.device->choice.index) break;
    devices.push_back(concat({std::to_string(*row.device->choice.index), ": ", row.device->name,
                              " (", device_type_name(row.device->type), ")"}));
  }
  report.notes.push_back(cause::nothing_chosen{.value = inputs.settings.devices,
                                               .devices = join(devices, ", "),
                                               .mistakes = join(mistakes, ", ")});
}

void add_notes_on_platforms(Report& report, const Inputs& inputs) {
  if (report.usable_devices() == 0) return;
  // An adopted driver has made up for an empty search.
  std::erase_if(report.notes, [](const Finding& note) {
    return note.cause == Cause::empty_folder || note.cause == Cause::no_folder;
  });
  for (const auto& driver : report.drivers) {
    if (inputs.settings.skip_empty || !driver.offered || driver.result.platforms.empty() ||
        device_count(driver.result.platforms) != 0) {
      continue;
    }
    return report.notes.push_back(
        cause::empty_platform_listed{driver.result.platforms.front().name});
  }
}

bool may_explain_failure(const Finding& note) {
  return note.cause != Cause::replaces_signals && note.cause != Cause::dies_when_identified &&
         note.cause != Cause::adopted && note.cause != Cause::cannot_have_device;
}

// Without a check, the driver that was left out might be the only one that works.
Finding advice_on_twins(const std::string& device, const DriverReport& first,
                        const DriverReport& second, bool checked) {
  const std::string& one = first.candidate.label;
  const std::string& other = second.candidate.label;
  if (!checked) {
    return cause::same_device_unchecked{.device = device, .first = one, .second = other};
  }
  const bool keep_first = first.usable_devices(true) >= second.usable_devices(true);
  return cause::same_device_twice{
      .device = device, .kept = keep_first ? one : other, .spare = keep_first ? other : one};
}

void fill_in(DriverReport& driver, const DriverPlan& planned, const DriverOutcome& outcome,
             bool is_check) {
  DriverResult& result = driver.result = planned.result;
  result.failure = outcome.result.failure;
  for (const auto& note : outcome.result.notes) result.notes.push_back(note);
  if (outcome.is_loaded ? !is_check : !outcome.result.platforms.empty()) {
    result.platforms = outcome.result.platforms;
  }
  if (!outcome.library.empty()) driver.candidate.library = outcome.library;
  driver.repairs = planned.repairs;
  const Candidate& candidate = driver.candidate;
  if (candidate.repair) driver.repairs.push_back(candidate.repair);
  if (is_unregistered(candidate) && outcome.is_loaded) {
    result.notes.push_back(
        cause::adopted{.library = candidate.library, .icd_file = candidate.usual_entry});
  }
  driver.offered = outcome.is_loaded;
  driver.is_in_choice = outcome.is_loaded || outcome.is_deferred;
  driver.devices_known = outcome.devices_known;
  driver.load_microseconds = outcome.load_microseconds;
}

}  // namespace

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
      result.failure.cause != Cause::driver_error && cause->cause != Cause::works_alone) {
    return message;
  }
  const Message note = message_for(*cause, candidate.label);
  message.reason += concat({"; ", note.reason});
  if (!note.remedy.empty()) message.remedy = note.remedy;
  message.warn = std::max(message.warn, note.warn);
  return message;
}

size_t Report::usable_devices() const {
  size_t count = 0;
  for (const auto& driver : drivers) count += driver.usable_devices(is_check);
  return count;
}

bool Report::is_incomplete() const {
  return std::any_of(drivers.begin(), drivers.end(), [](const DriverReport& driver) {
    return driver.result.failure.cause == Cause::not_checked;
  });
}

Report make_report(const Inputs& inputs, const Plan& plan,
                   const std::vector<DriverOutcome>& drivers,
                   const std::vector<LayerOutcome>& layers, bool is_check) {
  constexpr std::array<std::string_view, 3> origins = {"none", "fresh", "cached"};
  const Discovery& found = inputs.discovery;
  Report report{inputs.host.own_file, origins[static_cast<size_t>(plan.origin)],
                plan.cache_file,      found.searched,
                found.rule_files,     inputs.settings.variables,
                inputs.findings,      is_check};
  for (const auto& note : plan.findings) report.notes.push_back(note);
  for (const auto& candidate : found.drivers) {
    report.drivers.push_back({candidate, {candidate.refusal}});
  }
  size_t platforms = 0;
  for (size_t index = 0; index < drivers.size(); ++index) {
    fill_in(report.drivers[plan.drivers[index].candidate], plan.drivers[index], drivers[index],
            is_check);
    if (!drivers[index].devices_known) platforms += drivers[index].platform_count;
  }
  platforms += apply_choice(report, inputs);
  for (auto& driver : report.drivers) {
    if (!driver.result.failure) driver.result.failure = why_nothing_is_usable(driver, is_check);
  }
  add_notes_on_selector(report, inputs, platforms == 0);
  add_notes_on_platforms(report, inputs);
  if (!is_check && platforms > 0 && inputs.settings.default_platform >= platforms) {
    report.notes.push_back(cause::default_platform_out_of_range{std::to_string(platforms - 1)});
  }
  for (size_t index = 0; index < layers.size(); ++index) {
    report.layers.emplace_back(found.layers[index], layers[index]);
  }
  return report;
}

Report make_check_report(const Inputs& inputs, const Plan& plan) {
  std::vector<DriverOutcome> drivers;
  for (const auto& planned : plan.drivers) {
    DriverOutcome& outcome = drivers.emplace_back();
    Finding& failure = outcome.result.failure;
    failure = planned.withheld ? planned.withheld : planned.result.failure;
    if (!failure && !planned.rehearsed) failure = cause::not_checked{};
    outcome.is_loaded = !failure;
  }
  std::vector<LayerOutcome> layers;
  for (const auto& layer : inputs.discovery.layers) layers.push_back({layer.refusal});
  return make_report(inputs, plan, drivers, layers, true);
}

void add_twice_offered_devices(Report& report) {
  std::vector<std::pair<const DeviceInfo*, const DriverReport*>> seen;
  for (const auto& driver : report.drivers) {
    bool noted = false;
    for (const auto& platform : driver.result.platforms) {
      for (const auto& device : platform.devices) {
        if (!driver.offered || device.choice.removal || device.name.empty()) continue;
        const auto twin = std::find_if(seen.begin(), seen.end(), [&](const auto& earlier) {
          return earlier.second != &driver && earlier.first->name == device.name &&
                 earlier.first->vendor == device.vendor;
        });
        if (twin != seen.end() && !std::exchange(noted, true)) {
          report.notes.push_back(
              advice_on_twins(device.name, *twin->second, driver, report.is_check));
        }
        seen.emplace_back(&device, &driver);
      }
    }
  }
}

void add_unregistered(Report& report, const std::vector<Candidate>& candidates) {
  for (const auto& candidate : candidates) {
    report.drivers.push_back({candidate, {candidate.refusal}});
  }
}

}  // namespace cleat
