// Why a driver has no device, or a GPU no driver, as far as the machine shows it.
#include <algorithm>

#include "discovery/known_drivers.h"
#include "os/conventions.h"
#include "os/path.h"
#include "report/report.h"

namespace cleat {
namespace {

using Gpus = std::vector<os::PciGpu>;

bool is_without_device(const DriverReport& driver) {
  const auto was_tried = [](const Finding& note) { return note.cause == Cause::not_adopted; };
  const auto& notes = driver.result.notes;
  return driver.status() == Status::no_devices ||
         driver.result.failure.cause == Cause::driver_error ||
         (device_count(driver.result.platforms) == 0 &&
          std::any_of(notes.begin(), notes.end(), was_tried));
}

Finding lack_of_permission(const KnownDriver* known) {
  const Strings own = known != nullptr ? existing_paths(known->nodes) : Strings();
  Strings paths;
  std::string group;
  for (const auto& node : os::forbidden_device_nodes()) {
    if (known != nullptr && !known->nodes.empty() && !contains(own, node.path)) continue;
    if (paths.empty()) group = node.group;
    paths.push_back(node.path);
  }
  if (paths.empty()) return {};
  return cause::device_node_denied{.nodes = join(paths, ", "), .group = group};
}

Finding unreachable_hardware(const KnownDriver& known, Gpus gpus) {
  std::erase_if(gpus,
                [&](const os::PciGpu& gpu) { return !contains(known.pci_vendors, gpu.vendor); });
  // Elsewhere, as under WSL, the driver reaches its hardware in another way.
  const Strings required = words_of(known.required_nodes);
  if (!required.empty() && !existing_paths(required.front()).empty() &&
      (!gpus.empty() || !contains(required.front(), "*"))) {
    for (const auto& node : required) {
      if (existing_paths(node).empty()) {
        return cause::node_missing{.node = node, .hint = known.node_hint};
      }
    }
  }
  if (gpus.empty()) return {};
  const Strings modules = words_of(known.modules);
  const auto is_driven = [&](const os::PciGpu& gpu) { return contains(modules, gpu.module); };
  if (std::none_of(gpus.begin(), gpus.end(), is_driven)) {
    // A driver for several makers' GPUs is not the one to say which module each should have.
    if (known.install_hint.empty()) return {};
    return cause::no_kernel_module{
        .address = gpus[0].address, .bound = gpus[0].module, .modules = join(modules, " or ")};
  }
  if (!existing_paths(known.nodes).empty()) return {};
  return cause::node_missing{.node = (required.empty() ? words_of(known.nodes) : required).front(),
                             .hint = known.node_hint};
}

void add_causes_in_variables(Findings& causes, const KnownDriver& known,
                             const Environment& environment, const Gpus& gpus) {
  const Strings caches = with_variables(known.cache_folders, environment);
  if (!caches.empty() && !os::may_write(caches.front())) {
    causes.push_back(cause::driver_cache_unwritable{
        .folder = caches.front(), .variable = words_of(known.cache_folders).front().substr(1)});
  }
  for (const auto& name : words_of(known.hiding)) {
    if (environment.has(name)) {
      causes.push_back(cause::hidden_by_variable{.variable = name, .value = environment.get(name)});
    }
  }
  for (const auto& choice : words_of(known.needed)) {
    const size_t colon = choice.find(':');
    if (colon != 0 && !serves_one_of(choice.substr(0, colon), gpus)) continue;
    const Strings setting = split(choice.substr(colon + 1), '=');
    if (!contains(environment.get(setting[0]), setting[1])) {
      causes.push_back(cause::variable_needed{.variable = setting[0], .value = setting[1]});
    }
    break;
  }
}

// The surest first.
Findings causes_for(const KnownDriver* known, const Environment& environment, const Gpus& gpus) {
  Findings causes;
  if (auto denied = lack_of_permission(known)) causes.push_back(std::move(denied));
  if (known == nullptr) return causes;
  if (auto unreachable = unreachable_hardware(*known, gpus)) {
    causes.push_back(std::move(unreachable));
  }
  add_causes_in_variables(causes, *known, environment, gpus);
  return causes;
}

bool lacks_hardware(const KnownDriver& known, const Gpus& gpus) {
  if (known.hardware.empty() || !os::conventions.shows_hardware) return false;
  // Where the bus shows GPUs, a render node may be another maker's.
  return gpus.empty() ? existing_paths(known.nodes).empty()
                      : !serves_one_of(known.pci_vendors, gpus);
}

// If the maker's own driver is there, its entry in the report says why the GPU is not.
bool is_accounted_for(const os::PciGpu& gpu, const KnownDriver& advised, const Report& report) {
  for (const auto& driver : report.drivers) {
    if (driver.candidate.stamp.exists() && known_driver_for(driver.candidate.library) == &advised) {
      return true;
    }
  }
  for (const auto& row : device_rows(report)) {
    const DeviceInfo& device = *row.device;
    if (device.identity.pci_address.empty()
            ? is_of_type(device, "gpu") && glob_matches(advised.vendor_name, device.vendor)
            : device.identity.pci_address == gpu.address) {
      return true;
    }
  }
  return false;
}

}  // namespace

void add_causes_of_absence(Report& report, const Environment& environment) {
  for (auto& driver : report.drivers) {
    if (!is_without_device(driver)) continue;
    const KnownDriver* known = known_driver_for(driver.candidate.library);
    Findings causes = causes_for(known, environment, report.gpus);
    Findings& notes = driver.result.notes;
    // Last, since many drivers also look for libraries that they can do without.
    std::erase_if(notes, [&](const Finding& note) {
      if (note.cause != Cause::could_not_open || note.facts.empty()) return false;
      if (known == nullptr || !contains(words_of(known->optional), file_name(note.facts[0]))) {
        causes.push_back(note);
      }
      return true;
    });
    if (causes.empty() && known != nullptr && lacks_hardware(*known, report.gpus)) {
      causes.push_back(cause::no_hardware{known->hardware});
    }
    for (const auto& note : notes) causes.push_back(note);
    notes = std::move(causes);
  }
}

void add_unserved_gpus(Report& report) {
  for (const auto& gpu : report.gpus) {
    for (const auto& known : known_drivers()) {
      if (known.install_hint.empty() || !contains(known.pci_vendors, gpu.vendor) ||
          is_accounted_for(gpu, known, report)) {
        continue;
      }
      report.notes.push_back(cause::gpu_without_driver{
          .hardware = known.hardware, .address = gpu.address, .driver = known.install_hint});
    }
  }
}

}  // namespace cleat
