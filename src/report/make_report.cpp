#include "report/make_report.h"

#include <algorithm>

#include "driver/query.h"
#include "os/exceptions.h"
#include "os/machine.h"

namespace cleat {
namespace {

Account begin_account(const Survey& survey, const Plan& plan, bool is_check) {
  Account account{survey, plan, is_check};
  account.notes = survey.findings;
  account.notes.insert(account.notes.end(), plan.findings.begin(), plan.findings.end());
  for (const auto& candidate : survey.discovery.drivers) {
    DriverAccount& driver = account.drivers.emplace_back();
    driver.candidate = candidate;
    driver.reason = candidate.refusal;
  }
  for (const auto& verdict : plan.verdicts) {
    DriverAccount& driver = account.drivers[verdict.candidate];
    driver.repairs = verdict.repairs;
    driver.notes = verdict.notes;
    driver.output = verdict.output;
    driver.platforms = verdict.platforms;
  }
  return account;
}

// Of a driver that is offered.
Finding why_nothing_is_usable(const DriverAccount& driver, bool checked) {
  if (!driver.devices_known || driver.usable_devices(checked) != 0) return {};
  for (const auto& platform : driver.platforms) {
    for (const auto& device : platform.devices) {
      if (device.fault) return device.fault;
    }
  }
  return {device_count(driver.platforms) == 0 ? Cause::no_device : Cause::not_checked, {}};
}

bool found_no_hardware(const DriverAccount& driver) {
  return driver.status() == Status::no_devices || driver.reason.cause == Cause::driver_error;
}

void add_forbidden_nodes(Account& account) {
  if (std::none_of(account.drivers.begin(), account.drivers.end(), found_no_hardware)) return;
  const auto nodes = os::forbidden_device_nodes();
  if (nodes.empty()) return;
  Strings paths;
  for (const auto& node : nodes) paths.push_back(node.path);
  for (auto& driver : account.drivers) {
    if (found_no_hardware(driver)) {
      driver.notes.push_back({Cause::device_node_denied, {join(paths, ", "), nodes.front().group}});
    }
  }
}

void add_twice_offered_devices(Account& account) {
  std::vector<std::pair<const DeviceInfo*, const DriverAccount*>> seen;
  for (const auto& driver : account.drivers) {
    bool noted = false;
    for (const auto& platform : driver.platforms) {
      for (const auto& device : platform.devices) {
        if (!driver.offered || device.name.empty()) continue;
        const auto twin = std::find_if(seen.begin(), seen.end(), [&](const auto& earlier) {
          return earlier.second != &driver && earlier.first->name == device.name &&
                 earlier.first->vendor == device.vendor;
        });
        if (twin != seen.end() && !std::exchange(noted, true)) {
          account.notes.push_back(
              {Cause::same_device_twice,
               {device.name, twin->second->candidate.label, driver.candidate.label}});
        }
        seen.emplace_back(&device, &driver);
      }
    }
  }
}

void ask_the_driver(const std::vector<Platform>& platforms, DriverAccount& driver) {
  const bool survived = os::survives([&] {
    if (!driver.devices_known) driver.platforms = describe(platforms, announce_nothing);
    for (size_t index = 0; index < platforms.size(); ++index) {
      driver.platforms[index].calls = call_support(platforms[index]);
    }
  });
  driver.devices_known = true;
  if (!survived) driver.reason = {Cause::threw, {}};
}

void finish_account(Account& account, Depth depth) {
  for (auto& driver : account.drivers) {
    if (driver.offered && !driver.reason)
      driver.reason = why_nothing_is_usable(driver, account.is_check);
  }
  if (depth == Depth::full || account.usable_devices() == 0) add_forbidden_nodes(account);
  if (depth == Depth::brief) return;
  add_twice_offered_devices(account);
  const Survey& survey = account.survey;
  for (auto& candidate : overlooked_drivers(survey.settings, survey.host, survey.discovery)) {
    DriverAccount& driver = account.drivers.emplace_back();
    driver.reason = candidate.refusal;
    driver.candidate = std::move(candidate);
  }
}

}  // namespace

Status DriverAccount::status() const {
  if (reason) return words_for(reason).status;
  return repairs.empty() ? Status::ok : Status::repaired;
}

size_t DriverAccount::usable_devices(bool checked) const {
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

size_t Account::usable_devices() const {
  size_t count = 0;
  for (const auto& driver : drivers) count += driver.usable_devices(is_check);
  return count;
}

bool Account::is_incomplete() const {
  return std::any_of(drivers.begin(), drivers.end(), [](const DriverAccount& driver) {
    return driver.reason.cause == Cause::not_checked;
  });
}

Account account_of_loading(const Loading& loading, Depth depth) {
  Account account = begin_account(loading.survey(), loading.plan(), false);
  int64_t platform_count = 0;
  for (size_t index = 0; index < loading.drivers().size(); ++index) {
    const LoadedDriver& loaded = loading.drivers()[index];
    DriverAccount& driver = account.drivers[loading.plan().verdicts[index].candidate];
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
    account.notes.push_back({Cause::default_platform_out_of_range, {decimal(platform_count - 1)}});
  }
  for (size_t index = 0; index < loading.layers().size(); ++index) {
    account.layers.push_back({loading.survey().discovery.layers[index], loading.layers()[index]});
  }
  finish_account(account, depth);
  return account;
}

Account account_of_check(const Survey& survey, const Plan& plan) {
  Account account = begin_account(survey, plan, true);
  for (const auto& verdict : plan.verdicts) {
    DriverAccount& driver = account.drivers[verdict.candidate];
    driver.reason = verdict.withheld ? verdict.withheld : verdict.failure;
    if (!driver.reason && !verdict.rehearsed) driver.reason = {Cause::not_checked, {}};
    driver.offered = !driver.reason;
  }
  for (const auto& layer : survey.discovery.layers) {
    account.layers.push_back({layer, {layer.refusal, {}}});
  }
  finish_account(account, Depth::full);
  return account;
}

}  // namespace cleat
