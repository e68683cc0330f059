// From the survey and the guard's account to a Report, which the text and the JSON then print.
//
// It copies what happened to each driver, applies the choice of devices, adds notes, and last looks
// at the machine for causes. That look is slow, so the brief report behind a program's warnings
// skips it where there is a usable device and no driver has died.
#include <algorithm>

#include "explain/report/gpus.h"
#include "explain/report/packages.h"
#include "explain/report/terms.h"
#include "loader/discovery/devices/choice.h"
#include "loader/loading/board.h"
#include "os/path.h"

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
size_t apply_choice(Report& report, const Survey& survey) {
  const Inputs& inputs = survey.inputs;
  PlatformOrder order;
  for (size_t index = 0; index < inputs.discovery.drivers.size(); ++index) {
    DriverReport& driver = report.drivers[index];
    if (!driver.is_in_choice) continue;
    add_platforms(order, inputs.discovery.drivers[index], index, driver.result.platforms);
    driver.offered = false;
  }
  choose_devices(order, inputs, inputs.selector);
  std::erase_if(
      order, [&](const auto& listed) { return bool{report.drivers[listed.owner].result.failure}; });
  if (report.is_check) {
    leave_out_empty_platforms(order, inputs.settings);
  } else {
    // The report may know of more empty platforms than start-up did, which asked fewer drivers.
    std::erase_if(order, [&](const ListedPlatform& listed) {
      return listed.is_empty() && !survey.drivers[listed.owner].live.listed.contains(listed.number);
    });
  }
  for (const auto& listed : order) report.drivers[listed.owner].offered = true;
  return order.size();
}

// No rule or term applies to it.
void add_board_driver(Report& report, const Survey& survey, ReportKind kind) {
  if (survey.board) {
    report.drivers.push_back(report_on(*survey.board, {}, kind));
  } else if (const auto board = kind == ReportKind::check ? board_driver(survey) : std::nullopt) {
    report.drivers.push_back(report_on({*board}, {}, kind));
  }
}

std::string abridged(const std::string& text) {
  constexpr size_t longest = 300;
  return text.size() > longest ? text.substr(0, longest) + "..." : text;
}

// A generated variable or file can hold thousands of mistakes.
void keep_few_of_each(Findings& notes) {
  constexpr size_t most = 10;
  std::array<uint32_t, static_cast<size_t>(Cause::count)> seen{};
  const size_t removed = std::erase_if(
      notes, [&](const Finding& note) { return ++seen[static_cast<size_t>(note.cause)] > most; });
  if (removed != 0) notes.push_back(cause::more_of_the_same{std::to_string(removed)});
}

void add_notes_on_selector(Report& report, const Inputs& inputs, bool chose_nothing) {
  if (inputs.selector.empty()) return;
  Strings names;
  size_t listed = 0;
  for (const auto& row : device_rows(report)) {
    names.push_back(row.device->name);
    listed += row.device->choice.index ? 1 : 0;
  }
  Strings mistakes;
  std::string as_name;
  for (const auto& term : with_whole_names(inputs.selector, names)) {
    if (term.is_index && *term.which >= listed && listed != 0) {
      as_name = index_as_name(term);
      const Finding note = cause::index_past_list{
          .term = term.text, .count = std::to_string(listed), .as_name = as_name};
      if (!chose_nothing) report.notes.push_back(note);
    }
    if (term.kind != Term::Kind::mistake) continue;
    mistakes.push_back(term.text);
    if (!chose_nothing) report.notes.push_back(cause::bad_term{term.text});
  }
  if (!chose_nothing) return;
  Strings devices;
  for (const auto& row : device_rows(report)) {
    if (!row.device->choice.index) break;
    const std::string missed = missed_condition(inputs.selector, *row.platform, *row.device);
    devices.push_back(concat({std::to_string(*row.device->choice.index), ": ", row.device->name,
                              " (", device_type_name(row.device->type),
                              missed.empty() ? "" : ", which misses ", missed, ")"}));
  }
  report.notes.push_back(cause::nothing_chosen{.value = abridged(inputs.settings.devices),
                                               .devices = join(devices, ", "),
                                               .mistakes = abridged(join(mistakes, ", ")),
                                               .as_name = as_name});
}

void add_notes_on_platforms(Report& report) {
  if (report.usable_devices() == 0) return;
  // An adopted driver has made up for an empty search.
  std::erase_if(report.notes, [](const Finding& note) {
    return note.cause == Cause::empty_folder || note.cause == Cause::no_folder;
  });
  for (const auto& driver : report.drivers) {
    if (!driver.offered || driver.result.platforms.empty() ||
        device_count(driver.result.platforms) != 0) {
      continue;
    }
    report.notes.push_back(cause::empty_platform_listed{driver.result.platforms.front().name});
    return;
  }
}

void add_notes_on_faulty_devices(Report& report) {
  const auto rows = device_rows(report);
  for (const auto& row : rows) {
    const DeviceInfo& device = *row.device;
    if (device.standing == Standing::sound) continue;
    const std::string& driver = row.driver->candidate.label;
    const std::string reason = message_for(device.fault).reason;
    if (device.standing == Standing::withheld &&
        device.choice.removal.cause == device.fault.cause) {
      report.notes.push_back(cause::device_withheld{
          .device = device.name, .driver = driver, .reason = reason, .term = term_for(row, rows)});
    } else if (!device.choice.removal) {
      report.notes.push_back(cause::device_listed_last{
          .device = device.name, .driver = driver, .reason = reason, .term = term_for(row, rows)});
    }
  }
}

// Such a driver may crash on a program's own kernels, which no trial builds.
void add_notes_on_endings(Report& report, const std::string& own_program, ReportKind kind) {
  for (const auto& ending : report.endings) {
    const std::string_view program = file_name(ending.program);
    // A trial repeats the calls that load a driver and list its devices, and so settles those.
    const bool is_in_listing = ending.call.empty() || contains(ending.call, "Get");
    if (!ending.keeps_happening || is_in_listing ||
        (kind == ReportKind::brief && program != file_name(own_program))) {
      continue;
    }
    for (const auto& driver : report.drivers) {
      const bool is_spared = std::ranges::any_of(
          driver.withheld_elsewhere,
          [&](const Withholding& other) { return file_name(other.program) == program; });
      if (driver.candidate.library != ending.library || !driver.offered || driver.result.failure ||
          has_faulty_device(driver) || is_spared) {
        continue;
      }
      report.notes.push_back(cause::keeps_ending{.program = program,
                                                 .driver = ending.driver,
                                                 .call = ending.call,
                                                 .term = term_for(driver, device_rows(report))});
    }
  }
}

// These findings were made where less was known than here.
void sharpen_findings(Report& report, const Inputs& inputs) {
  const Strings system = os::system_vendor_folders();
  const std::string folder =
      system.empty() ? path_in(inputs.host.own_folder, "vendors") : system.front();
  const Strings naming_drivers = {"OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH"};
  for (auto& note : report.notes) {
    if (note.cause == Cause::ignored_when_privileged && contains(naming_drivers, note.facts[0])) {
      note = cause::drivers_variable_ignored{.variable = note.facts[0], .folder = folder};
    }
  }

  const std::string flatpak = inputs.settings.environment.get("FLATPAK_ID");
  const std::string_view sandbox = sandbox_name(inputs.settings.environment);
  for (auto& driver : report.drivers) {
    DriverResult& result = driver.result;
    if (!sandbox.empty() && result.failure.cause == Cause::library_missing) {
      result.failure = cause::missing_in_sandbox{
          .file = driver.candidate.library, .sandbox = sandbox, .flatpak = flatpak};
    }
    std::erase_if(result.notes, [&](const Finding& note) {
      return inputs.settings.keep_signals && note.cause == Cause::replaces_signals;
    });
  }
}

void add_command_to_empty_search(Report& report, const Environment& environment) {
  for (auto& note : report.notes) {
    if (note.cause != Cause::empty_folder && note.cause != Cause::no_folder) continue;
    note.facts.back() = command_to_install_pocl(report, environment);
  }
}

void add_what_the_machine_shows(Report& report, const Inputs& inputs, ReportKind kind) {
  sharpen_findings(report, inputs);
  const auto has_died = [](const DriverReport& driver) { return is_death(driver.result.failure); };
  if (kind == ReportKind::brief && report.usable_devices() != 0 &&
      std::ranges::none_of(report.drivers, has_died)) {
    return;
  }
  report.gpus = gpus_of_machine(inputs.host.confinement);
  if (kind == ReportKind::brief) return add_causes_of_absence(report, inputs);
  add_switches(report, inputs);
  const Strings unreached = add_unreached_drivers(report, inputs);
  add_causes_of_absence(report, inputs);
  add_unserved_gpus(report, inputs.settings.environment, unreached);
  add_command_to_empty_search(report, inputs.settings.environment);
  add_system(report, inputs);
}

}  // namespace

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

Report make_report(const Survey& survey, const std::vector<LayerOutcome>& layers, ReportKind kind) {
  constexpr std::array<std::string_view, 3> origins = {"none", "fresh", "cached"};
  const Inputs& inputs = survey.inputs;
  const Account account = guard::account_of(survey);
  const Discovery& found = inputs.discovery;
  const bool is_check = kind == ReportKind::check;
  Report report{inputs.host.own_file, origins[static_cast<size_t>(account.origin)],
                account.plan_file,    found.searched,
                found.rule_files,     inputs.settings.variables,
                inputs.findings,      is_check};
  for (const auto& note : account.findings) report.notes.push_back(note);
  if (inputs.settings.privileged) report.notes.push_back(cause::users_files_ignored{});
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    report.drivers.push_back(report_on(survey.drivers[at], account.drivers[at], kind));
  }
  const size_t platforms = apply_choice(report, survey);
  add_board_driver(report, survey, kind);
  for (auto& driver : report.drivers) {
    if (!driver.result.failure) driver.result.failure = why_nothing_is_usable(driver, is_check);
  }
  add_notes_on_selector(report, inputs, platforms == 0);
  keep_few_of_each(report.notes);
  add_notes_on_faulty_devices(report);
  add_notes_on_platforms(report);
  if (!is_check && platforms > 0 && inputs.settings.default_platform >= platforms) {
    report.notes.push_back(cause::default_platform_out_of_range{std::to_string(platforms - 1)});
  }
  for (size_t at = 0; at < found.layers.size(); ++at) {
    const Candidate& layer = found.layers[at];
    report.layers.emplace_back(layer, is_check ? LayerOutcome{layer.refusal} : layers[at]);
  }
  report.endings = account.endings;
  add_notes_on_endings(report, inputs.host.program, kind);
  add_what_the_machine_shows(report, inputs, kind);
  return report;
}

}  // namespace cleat
