// Drivers that are there, and that this search did not reach.
#include <algorithm>

#include "explain/report/gpus.h"
#include "os/path.h"

namespace cleat {
namespace {

// Such as a second library of a driver that is in use.
void remove_needless(std::vector<DriverReport>& drivers) {
  std::vector<const KnownDriver*> in_use;
  for (const auto& driver : drivers) {
    if (has_gpu(driver.result.platforms) && !is_unregistered(driver.candidate)) {
      in_use.push_back(known_driver_for(driver.candidate.library));
    }
  }
  std::erase_if(drivers, [&](const DriverReport& driver) {
    return is_unregistered(driver.candidate) && !driver.offered &&
           std::ranges::count(in_use, known_driver_for(driver.candidate.library)) != 0;
  });
}

void add_unregistered(Report& report, const Inputs& inputs) {
  for (const auto& candidate :
       unregistered_drivers(inputs.settings, inputs.host, inputs.discovery)) {
    // An entry that was emptied on purpose is no fault.
    const auto entry = std::ranges::find_if(report.drivers, [&](const DriverReport& driver) {
      return candidate.refusal.cause == Cause::switched_off &&
             driver.candidate.source == candidate.refusal.facts[1];
    });
    if (entry == report.drivers.end()) {
      report.drivers.push_back({candidate, {candidate.refusal}});
    } else {
      entry->candidate.library = candidate.library;
      entry->result.failure = candidate.refusal;
    }
  }
}

// The drivers that would serve: any, if nothing works, and otherwise those for a GPU that is not
// listed. Returns their names, and adds to `libraries`.
Strings drivers_that_would_help(const Discovery& other, const Report& report, Strings& libraries) {
  const Gpus waiting = unlisted_gpus(report);
  Strings names;
  for (const auto& candidate : other.drivers) {
    const KnownDriver* known = known_driver_for(candidate.library);
    const auto is_found = [&](const DriverReport& driver) {
      return driver.candidate.library == candidate.library ||
             driver.candidate.stamp.is_same_file(candidate.stamp);
    };
    const auto serves = [&](const os::Gpu& gpu) { return known == nullptr || is_for(*known, gpu); };
    if (candidate.refusal || !candidate.stamp.exists() ||
        std::ranges::any_of(report.drivers, is_found)) {
      continue;
    }
    // A device that the user has removed, or that failed a check, is not for lack of a driver.
    if (device_rows(report).empty() || std::ranges::any_of(waiting, serves)) {
      names.push_back(candidate.name);
      libraries.push_back(candidate.library);
    }
  }
  return names;
}

void add_hiding_variable(Report& report, const Inputs& inputs, Strings& libraries) {
  const Settings& settings = inputs.settings;
  if (settings.vendors.empty() && settings.vendors_folder.empty()) return;
  if (!device_rows(report).empty() && unlisted_gpus(report).empty()) return;
  const Strings hidden =
      drivers_that_would_help(discover_without_variables(settings, inputs.host), report, libraries);
  if (hidden.empty()) return;
  const bool is_vendors = !settings.vendors.empty();
  report.notes.push_back(
      cause::hides_system_drivers{.variable = is_vendors ? "OCL_ICD_VENDORS" : "OPENCL_VENDOR_PATH",
                                  .value = is_vendors ? settings.vendors : settings.vendors_folder,
                                  .drivers = join(hidden, ", ")});
}

void add_sandbox_folders(Report& report, const Inputs& inputs, Strings& libraries) {
  if (inputs.settings.privileged) return;
  for (const auto& root : sandbox_roots(inputs.settings.environment)) {
    Settings there;
    there.vendors = path_in(root, "etc/OpenCL/vendors");
    Findings unused;
    const Strings names =
        drivers_that_would_help(discover(there, inputs.host, unused), report, libraries);
    if (names.empty()) continue;
    report.notes.push_back(
        cause::unsearched_folder{.folder = there.vendors, .drivers = join(names, ", ")});
  }
}

}  // namespace

Strings add_unreached_drivers(Report& report, const Inputs& inputs) {
  remove_needless(report.drivers);
  add_unregistered(report, inputs);
  Strings libraries;
  add_hiding_variable(report, inputs, libraries);
  add_sandbox_folders(report, inputs, libraries);
  return libraries;
}

}  // namespace cleat
