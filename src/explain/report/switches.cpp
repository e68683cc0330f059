// Where a variable would give a better list of devices, or a quicker start.
#include <algorithm>

#include "explain/report/gpus.h"

namespace cleat {
namespace {

// The time of a healthy driver from a cold disk is well below this.
constexpr int64_t slow_start_ms = 1900;

bool have_one_identity(const DeviceIdentity& one, const DeviceIdentity& other) {
  return (!one.uuid.empty() && one.uuid == other.uuid) ||
         (!one.pci_address.empty() && one.pci_address == other.pci_address);
}

// Drivers agree on an address, and need not agree on a UUID.
bool may_be_one_device(const DeviceInfo& one, const DeviceInfo& other) {
  if (have_one_identity(one.identity, other.identity)) return true;
  return !one.name.empty() && one.name == other.name && one.vendor == other.vendor &&
         (one.identity.pci_address.empty() || other.identity.pci_address.empty());
}

Finding advice_on_twins(const DeviceRow& first, const DeviceRow& second, const Report& report,
                        const std::string& terms) {
  const std::string& device = first.device->name;
  const std::string& one = first.driver->candidate.label;
  const std::string& other = second.driver->candidate.label;
  const bool checked = report.is_check;
  const bool is_suspect =
      !checked &&
      std::ranges::count(report.endings, first.driver->candidate.library, &Ending::library) != 0;
  if (have_one_identity(first.device->identity, second.device->identity) && !first.device->fault &&
      !is_suspect) {
    return cause::duplicate_device{
        .device = device,
        .first = one,
        .second = other,
        .terms = concat({terms, terms.empty() ? "" : ",", "!duplicate"})};
  }
  // Without a check, the driver that was left out might be the only one that works.
  if (!checked) {
    return cause::same_device_unchecked{.device = device, .first = one, .second = other};
  }
  const bool keep_first = first.driver->usable_devices(true) >= second.driver->usable_devices(true);
  return cause::same_device_twice{
      .device = device, .kept = keep_first ? one : other, .spare = keep_first ? other : one};
}

// Once for each driver.
void add_twins(Report& report, const std::vector<DeviceRow>& rows, const std::string& terms) {
  std::vector<const DriverReport*> noted;
  for (auto row = rows.begin(); row != rows.end(); ++row) {
    if (std::ranges::count(noted, row->driver) != 0) continue;
    const auto twin = std::find_if(rows.begin(), row, [&](const DeviceRow& earlier) {
      return earlier.driver != row->driver && may_be_one_device(*earlier.device, *row->device);
    });
    if (twin == row) continue;
    noted.push_back(row->driver);
    report.notes.push_back(advice_on_twins(*twin, *row, report, terms));
  }
}

// Many programs take the first platform, and look no further.
Finding cpu_before_gpu(const std::vector<DeviceRow>& rows, const Settings& settings) {
  if (settings.sort_listed_drivers || !settings.devices.empty() || settings.default_platform) {
    return {};
  }
  const auto gpu = std::ranges::find_if(
      rows, [](const DeviceRow& row) { return is_of_type(*row.device, "gpu"); });
  if (gpu == rows.end() || gpu->platform == rows.front().platform || gpu->device->fault) return {};
  const Candidate& first = rows.front().driver->candidate;
  const Candidate& later = gpu->driver->candidate;
  if (!first.listed_first || first.rank != later.rank || is_unregistered(later)) return {};
  return cause::cpu_listed_first{.device = rows.front().device->name, .gpu = gpu->device->name};
}

Finding slow_start(const DriverReport& driver, const Report& report) {
  if (driver.start_milliseconds < slow_start_ms) return {};
  const size_t devices = driver.usable_devices(report.is_check);
  const KnownDriver* known = known_driver_for(driver.candidate.library);
  const std::string_view hint = known != nullptr && devices != 0 ? known->slow_hint : TableText();
  if (hint.empty() && devices == report.usable_devices()) return {};
  return cause::slow_driver{.driver = driver.candidate.label,
                            .seconds = decimal((driver.start_milliseconds + 500) / 1000),
                            .hint = hint};
}

}  // namespace

void add_switches(Report& report, const Inputs& inputs) {
  auto rows = device_rows(report);
  std::erase_if(rows, [](const DeviceRow& row) {
    return !row.driver->offered || row.device->choice.removal;
  });
  add_twins(report, rows, inputs.settings.devices);
  if (auto note = cpu_before_gpu(rows, inputs.settings)) report.notes.push_back(std::move(note));
  for (const auto& driver : report.drivers) {
    if (auto note = slow_start(driver, report)) report.notes.push_back(std::move(note));
  }
}

}  // namespace cleat
