#include "report/make_report.h"

#include <algorithm>

#include "driver/query.h"
#include "os/exceptions.h"
#include "os/machine.h"

namespace cleat {
namespace {

Report begin_report(const Inputs& inputs, const Plan& plan, bool is_check) {
  Report report{inputs, plan, is_check};
  report.notes = inputs.findings;
  report.notes.insert(report.notes.end(), plan.findings.begin(), plan.findings.end());
  for (const auto& candidate : inputs.discovery.drivers) {
    DriverReport& driver = report.drivers.emplace_back();
    driver.candidate = candidate;
    driver.reason = candidate.refusal;
  }
  for (const auto& planned : plan.drivers) {
    DriverReport& driver = report.drivers[planned.candidate];
    driver.repairs = planned.repairs;
    driver.notes = planned.notes;
    driver.output = planned.output;
    driver.platforms = planned.platforms;
  }
  return report;
}

// Of a driver that is offered.
Finding why_nothing_is_usable(const DriverReport& driver, bool checked) {
  if (!driver.devices_known || driver.usable_devices(checked) != 0) return {};
  for (const auto& platform : driver.platforms) {
    for (const auto& device : platform.devices) {
      if (device.fault) return device.fault;
    }
  }
  return {device_count(driver.platforms) == 0 ? Cause::no_device : Cause::not_checked, {}};
}

bool found_no_hardware(const DriverReport& driver) {
  return driver.status() == Status::no_devices || driver.reason.cause == Cause::driver_error;
}

void add_forbidden_nodes(Report& report) {
  if (std::none_of(report.drivers.begin(), report.drivers.end(), found_no_hardware)) return;
  const auto nodes = os::forbidden_device_nodes();
  if (nodes.empty()) return;
  Strings paths;
  for (const auto& node : nodes) paths.push_back(node.path);
  for (auto& driver : report.drivers) {
    if (found_no_hardware(driver)) {
      driver.notes.push_back({Cause::device_node_denied, {join(paths, ", "), nodes.front().group}});
    }
  }
}

void add_twice_offered_devices(Report& report) {
  std::vector<std::pair<const DeviceInfo*, const DriverReport*>> seen;
  for (const auto& driver : report.drivers) {
    bool noted = false;
    for (const auto& platform : driver.platforms) {
      for (const auto& device : platform.devices) {
        if (!driver.offered || device.name.empty()) continue;
        const auto twin = std::find_if(seen.begin(), seen.end(), [&](const auto& earlier) {
          return earlier.second != &driver && earlier.first->name == device.name &&
                 earlier.first->vendor == device.vendor;
        });
        if (twin != seen.end() && !std::exchange(noted, true)) {
          report.notes.push_back(
              {Cause::same_device_twice,
               {device.name, twin->second->candidate.label, driver.candidate.label}});
        }
        seen.emplace_back(&device, &driver);
      }
    }
  }
}

void ask_the_driver(const std::vector<Platform>& platforms, DriverReport& driver) {
  const bool survived = os::survives([&] {
    if (!driver.devices_known) driver.platforms = describe(platforms, announce_nothing);
    for (size_t index = 0; index < platforms.size(); ++index) {
      driver.platforms[index].calls = call_support(platforms[index]);
    }
  });
  driver.devices_known = true;
  if (!survived) driver.reason = {Cause::threw, {}};
}

void finish_report(Report& report, Depth depth) {
  for (auto& driver : report.drivers) {
    if (driver.offered && !driver.reason)
      driver.reason = why_nothing_is_usable(driver, report.is_check);
  }
  if (depth == Depth::full || report.usable_devices() == 0) add_forbidden_nodes(report);
  if (depth == Depth::brief) return;
  add_twice_offered_devices(report);
  const Inputs& inputs = report.inputs;
  for (auto& candidate : unregistered_drivers(inputs.settings, inputs.host, inputs.discovery)) {
    DriverReport& driver = report.drivers.emplace_back();
    driver.reason = candidate.refusal;
    driver.candidate = std::move(candidate);
  }
}

}  // namespace

Status DriverReport::status() const {
  if (reason) return message_for(reason).status;
  return repairs.empty() ? Status::ok : Status::repaired;
}

size_t DriverReport::usable_devices(bool checked) const {
  if (!offered) return 0;
  if (!devices_known) return 1;  // for all anyone knows
  size_t count = 0;
  for (const auto& platform : platforms) {
    for (const auto& device : platform.devices) {
      count += !checked || (device.checked && !device.fault) ? 1 : 0;
    }
  }
  return count;
}

size_t Report::usable_devices() const {
  size_t count = 0;
  for (const auto& driver : drivers) count += driver.usable_devices(is_check);
  return count;
}

bool Report::is_incomplete() const {
  return std::any_of(drivers.begin(), drivers.end(), [](const DriverReport& driver) {
    return driver.reason.cause == Cause::not_checked;
  });
}

Report report_of_loading(const Loading& loading, Depth depth) {
  Report report = begin_report(loading.inputs(), loading.plan(), false);
  int64_t platform_count = 0;
  for (size_t index = 0; index < loading.drivers().size(); ++index) {
    const LoadedDriver& loaded = loading.drivers()[index];
    DriverReport& driver = report.drivers[loading.plan().drivers[index].candidate];
    driver.reason = loaded.driver.failure;
    driver.notes.insert(driver.notes.end(), loaded.driver.notes.begin(), loaded.driver.notes.end());
    if (loaded.driver.opened) driver.load_microseconds = loaded.microseconds;
    if (loaded.driver.opened) driver.candidate.library = loaded.driver.library;
    driver.offered = !loaded.driver.failure && !loaded.driver.platforms.empty();
    if (!loaded.described.empty()) driver.platforms = loaded.described;
    if (!driver.offered) continue;
    platform_count += std::ssize(loaded.driver.platforms);
    driver.devices_known = !loaded.described.empty();
    if (depth == Depth::full) ask_the_driver(loaded.driver.platforms, driver);
  }
  if (platform_count > 0 && loading.default_platform() == nullptr) {
    report.notes.push_back({Cause::default_platform_out_of_range, {decimal(platform_count - 1)}});
  }
  for (size_t index = 0; index < loading.layers().size(); ++index) {
    report.layers.push_back({loading.inputs().discovery.layers[index], loading.layers()[index]});
  }
  finish_report(report, depth);
  return report;
}

Report report_of_check(const Inputs& inputs, const Plan& plan) {
  Report report = begin_report(inputs, plan, true);
  for (const auto& planned : plan.drivers) {
    DriverReport& driver = report.drivers[planned.candidate];
    driver.reason = planned.withheld ? planned.withheld : planned.failure;
    if (!driver.reason && !planned.rehearsed) driver.reason = {Cause::not_checked, {}};
    driver.offered = !driver.reason;
  }
  for (const auto& layer : inputs.discovery.layers) {
    report.layers.push_back({layer, {layer.refusal, {}}});
  }
  finish_report(report, Depth::full);
  return report;
}

}  // namespace cleat
