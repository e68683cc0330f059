// `cleat devices`: one row for each device that is known.
#include <algorithm>

#include "base/escape.h"
#include "explain/report/report.h"
#include "loader/discovery/devices/choice.h"

namespace cleat {
namespace {

Strings cells_of(const DeviceRow& row) {
  const DeviceInfo& device = *row.device;
  const std::string removal = why_not_offered(*row.driver, device);
  const std::string others = join(withheld_from(row), ", ");
  const std::string yes = others.empty() ? "yes" : "yes, but withheld from " + others;
  return {device.choice.index ? std::to_string(*device.choice.index) : "",
          std::string(is_of_type(device, "igpu") ? "iGPU" : device_type_name(device.type)),
          device.name,
          row.platform->name,
          device.driver_version,
          device.memory != 0 ? std::to_string(device.memory >> 20) + " MiB" : "",
          device.identity.uuid,
          device.identity.pci_address,
          removal.empty() ? yes : "no: " + removal};
}

}  // namespace

std::string why_not_offered(const DriverReport& driver, const DeviceInfo& device) {
  if (device.choice.removal) return message_for(device.choice.removal).reason;
  return driver.offered ? "" : driver.explanation().reason;
}

Strings withheld_from(const DeviceRow& row) {
  Strings programs;
  for (const auto& [program, withheld] : row.driver->withheld_elsewhere) {
    if (withheld.includes(row.device->name)) add_once(programs, program);
  }
  return programs;
}

bool is_usable(const DeviceRow& row, const Report& report) {
  const DeviceInfo& device = *row.device;
  return row.driver->offered && !device.choice.removal &&
         (!report.is_check || (device.checked && !device.fault));
}

std::vector<DeviceRow> device_rows(const Report& report) {
  std::vector<DeviceRow> rows;
  for (const auto& driver : report.drivers) {
    for (const auto& platform : driver.result.platforms) {
      for (const auto& device : platform.devices) rows.push_back({&driver, &platform, &device});
    }
  }
  std::ranges::stable_sort(rows, [](const DeviceRow& one, const DeviceRow& other) {
    return one.device->choice.index.value_or(SIZE_MAX) <
           other.device->choice.index.value_or(SIZE_MAX);
  });
  return rows;
}

size_t working_devices_chosen(const Report& report, const Selector& selector) {
  std::vector<PlatformInfo> working;
  const PlatformInfo* latest = nullptr;
  for (const auto& row : device_rows(report)) {
    if (!row.device->checked || row.device->fault ||
        !why_not_offered(*row.driver, *row.device).empty()) {
      continue;
    }
    if (row.platform != latest) working.emplace_back().name = row.platform->name;
    latest = row.platform;
    working.back().devices.push_back(*row.device);
  }
  choose_by_terms(working, selector);
  return offered_devices(working);
}

std::string device_table(const Report& report) {
  std::vector<Strings> lines = {
      split("Index,Type,Name,Platform,Driver,Memory,UUID,PCI,Offered", ',')};
  for (const auto& row : device_rows(report)) lines.push_back(cells_of(row));
  if (lines.size() == 1) return "No OpenCL device was found. `cleat` says why.\n";

  std::vector<size_t> widths(lines.front().size());
  for (auto& line : lines) {
    for (size_t column = 0; column < widths.size(); ++column) {
      line[column] = line[column].empty() ? "-" : printable(line[column]);
      widths[column] = std::max(widths[column], line[column].size());
    }
  }
  std::string text;
  for (const auto& line : lines) {
    for (size_t column = 0; column + 1 < widths.size(); ++column) {
      text.append(line[column]).append(widths[column] + 2 - line[column].size(), ' ');
    }
    text += line.back() + '\n';
  }
  return text;
}

}  // namespace cleat
