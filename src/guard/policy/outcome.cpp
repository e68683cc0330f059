#include "guard/policy/outcome.h"

#include <algorithm>

namespace cleat {
namespace {

// Null if the child did not list a device in that place.
const DeviceInfo* device_at(const DriverResult& result, size_t platform, size_t device) {
  if (platform >= result.platforms.size()) return nullptr;
  const auto& devices = result.platforms[platform].devices;
  return device < devices.size() ? &devices[device] : nullptr;
}

bool hits_device(const Death& death, size_t platform, size_t device) {
  return !death.device || (death.device->platform == platform && death.device->device == device);
}

bool died_before_kernels(const ChildReport& report) {
  return report.death && !report.death->device;
}

Standing standing_of(const DeviceInfo& device, Errors errors) {
  if (is_death(device.fault) || device.fault.cause == Cause::wrong_result) {
    return Standing::withheld;
  }
  const bool is_at_fault = device.fault && !device.is_excused && errors == Errors::count;
  return is_at_fault ? Standing::listed_last : Standing::sound;
}

// Gives each device its standing. True if all are sound.
bool judge_devices(std::vector<PlatformInfo>& platforms, Errors errors) {
  bool are_all_sound = true;
  for (auto& platform : platforms) {
    for (auto& device : platform.devices) {
      device.standing = standing_of(device, errors);
      if (device.standing != Standing::sound) are_all_sound = false;
    }
  }
  return are_all_sound;
}

// The devices are those that the first child listed.
DriverResult result_of_all(const std::vector<TrialChild>& children) {
  const TrialChild& first = children.front();
  DriverResult result = first.report.drivers[first.place].result;
  if (died_before_kernels(first.report)) result.platforms.clear();
  for (const auto& child : children) {
    if (!child.report.reached_drivers || died_before_kernels(child.report)) continue;
    add_kernel_results(result.platforms, child.report, child.place, why_void(child).has_value());
  }
  return result;
}

Finding first_real_death(const std::vector<TrialChild>& children) {
  for (const auto& child : children) {
    if (child.report.death && !why_void(child)) return child.report.death->finding;
  }
  return {};
}

Strings libraries_of_all(const std::vector<TrialChild>& children) {
  Strings libraries;
  for (const auto& child : children) {
    if (child.report.reached_drivers) {
      append(libraries, child.report.drivers[child.place].libraries);
    }
  }
  return libraries;
}

}  // namespace

void apply_repair(const Repair& repair, LoadRequest& request) {
  if (!repair.preloads.empty()) request.preloads = repair.preloads;
  if (repair.binds_deeply) request.binding = os::Binding::deep;
}

Finding Outcome::death() const {
  if (const auto* fault = std::get_if<Fault>(&kind)) return fault->death;
  return {};
}

Repair Outcome::repair() const {
  if (const auto* passed = std::get_if<Passed>(&kind)) return passed->repair;
  return {};
}

std::optional<VoidReason> why_void(const TrialChild& child) {
  if (!child.report.death) return std::nullopt;
  const Death::Kind kind = child.report.death->kind;
  if (kind == Death::Kind::lost) return VoidReason::lost_track;  // which is no death of a driver's
  if (child.every_death_counts) return std::nullopt;
  if (kind == Death::Kind::killed) return VoidReason::ended_from_outside;
  if (child.missed_programs_symbol) return VoidReason::missed_programs_symbol;
  if (child.called_childs_export) return VoidReason::called_childs_export;
  return std::nullopt;
}

bool is_death_of_bystander(const Death& death, const std::vector<size_t>& sequence, size_t place,
                           const std::vector<size_t>& rivals) {
  if (death.driver == place) return false;
  const bool is_rival = std::ranges::count(rivals, sequence[death.driver]) != 0;
  return !is_rival || death.drivers_opened <= place;
}

std::optional<size_t> next_device(const std::vector<TrialChild>& children) {
  const std::optional<Death>& death = children.back().report.death;
  if (!death || !death->device) return std::nullopt;
  const TrialChild& first = children.front();
  const size_t next = death->device->number + 1;
  if (next >= device_count(first.report.drivers[first.place].result.platforms)) return std::nullopt;
  return next;
}

Outcome outcome_of(const std::vector<TrialChild>& children, const Repair& repair, Errors errors) {
  const TrialChild& first = children.front();
  if (const Interruption& interruption = children.back().report.interruption) {
    return {*interruption};
  }
  if (first.report.could_not_start) return {NoChild{}};
  if (!first.report.reached_drivers) return {Void{VoidReason::never_reached_driver}};

  Outcome outcome{Passed{repair}};
  outcome.result = result_of_all(children);
  outcome.libraries = libraries_of_all(children);
  const bool are_all_sound = judge_devices(outcome.result.platforms, errors);
  const Finding death = first_real_death(children);
  if (death || !are_all_sound) {
    outcome.kind = Fault{death};
  } else if (const auto reason = why_void(first)) {
    outcome.kind = Void{*reason};
  }
  return outcome;
}

void add_kernel_results(std::vector<PlatformInfo>& platforms, const ChildReport& report,
                        size_t driver, bool is_death_void) {
  const bool has_died = report.death && report.death->driver == driver;
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    for (size_t device = 0; device < platforms[platform].devices.size(); ++device) {
      DeviceInfo& info = platforms[platform].devices[device];
      if (info.checked) continue;
      if (has_died && hits_device(*report.death, platform, device)) {
        if (is_death_void) continue;
        info.checked = true;
        info.fault = report.death->finding;
      } else if (const DeviceInfo* tried =
                     device_at(report.drivers[driver].result, platform, device)) {
        info.checked = tried->checked;
        info.fault = tried->fault;
        info.is_excused = tried->is_excused;
      }
    }
  }
}

bool has_failed_kernel(const DriverResult& result) {
  return std::ranges::any_of(result.platforms, [](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices,
                               [](const DeviceInfo& one) { return one.fault && !one.is_excused; });
  });
}

}  // namespace cleat
