#include "explain/report/gpus.h"

#include <algorithm>

namespace cleat {
namespace {

constexpr const char* wsl_node = "/dev/dxg";

// A row of vendors/gpus.def. Lists are separated by spaces.
struct Generation {
  TableText name{};
  TableText pci_vendor{};
  TableText models{};           // how their device IDs start
  TableText module{};           // or else the kernel module that drives them all
  TableText drivers{};          // the only ones that serve them, by their names in drivers.def
  TableText more_gpu_values{};  // as KnownDriver::gpu_values
  TableText needed_library{};   // that a driver can do without for other GPUs
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the file decides the length
constexpr Generation generations[] = {
#include "vendors/gpus.def"
};

// An empty row if the GPU is like its maker's current ones.
Generation generation_of(const os::Gpu& gpu) {
  for (const auto& row : generations) {
    if (gpu.vendor == std::string_view(row.pci_vendor) &&
        (starts_with_one_of(gpu.model, words_of(row.models)) ||
         contains(words_of(row.module), gpu.module))) {
      return row;
    }
  }
  return {};
}

// Null off the PCI bus, and for a maker that has none.
const KnownDriver* makers_driver(const os::Gpu& gpu) {
  for (const auto& known : known_drivers()) {
    if (is_makers_own(known) && !known.is_legacy &&
        gpu.vendor == std::string_view(known.pci_vendors)) {
      return &known;
    }
  }
  return nullptr;
}

bool is_anonymous_gpu(const DeviceRow& row) {
  const DeviceInfo& device = *row.device;
  return is_of_type(device, "gpu") && device.identity.pci_address.empty() &&
         std::ranges::none_of(known_drivers(), [&](const KnownDriver& known) {
           return is_makers_own(known) && glob_matches(known.vendor_name, device.vendor);
         });
}

}  // namespace

Gpus gpus_of_machine(os::Confinement confinement) {
  Gpus gpus = os::pci_gpus(confinement);
  for (auto& device : os::other_render_devices()) {
    if (driver_to_advise(device) != nullptr) gpus.push_back(std::move(device));
  }
  Strings nodes = existing_paths(wsl_node);
  for (const auto& known : known_drivers()) {
    if (known.pci_vendors.empty()) append(nodes, existing_paths(known.nodes));
  }
  for (const auto& node : nodes) {
    if (!node.starts_with("/dev/dri/")) gpus.push_back({node, {}, {}, {}});
  }
  return gpus;
}

bool is_wsl_gpu(const os::Gpu& gpu) { return gpu.address == wsl_node; }

bool is_makers_own(const KnownDriver& known) { return !known.vendor_name.empty(); }

bool has_its_module(const KnownDriver& known, const os::Gpu& gpu) {
  return std::ranges::any_of(words_of(known.modules), [&](const std::string& module) {
    return glob_matches(module, gpu.module);
  });
}

bool serves(const KnownDriver& known, const os::Gpu& gpu) {
  if (gpu.vendor.empty()) {
    return gpu.module.empty()
               ? contains(existing_paths(known.nodes), gpu.address) && !known.is_legacy
               : has_its_module(known, gpu);
  }
  const Generation generation = generation_of(gpu);
  return contains(known.pci_vendors, gpu.vendor) &&
         (is_makers_own(known) || has_its_module(known, gpu)) &&
         (generation.name.empty() ? !known.is_legacy
                                  : contains(words_of(generation.drivers), known.name));
}

bool is_for(const KnownDriver& known, const os::Gpu& gpu) {
  return &known == makers_driver(gpu) || serves(known, gpu);
}

const KnownDriver* driver_to_advise(const os::Gpu& gpu) {
  for (const auto& known : known_drivers()) {
    if (!known.install_hint.empty() && serves(known, gpu)) return &known;
  }
  // Such as an old one that has no kernel module, and so none of Mesa's drivers yet.
  return generation_of(gpu).drivers.empty() ? nullptr : makers_driver(gpu);
}

std::string_view sandbox_name(const Environment& environment) {
  if (!environment.get("FLATPAK_ID").empty()) return "Flatpak";
  return environment.get("SNAP").empty() ? "" : "snap";
}

Strings values_for(const KnownDriver& known, const os::Gpu& gpu, std::string_view library) {
  Strings values;
  if (known.gpu_values.empty()) return values;
  for (const auto& choice :
       words_of(concat({known.gpu_values, " ", generation_of(gpu).more_gpu_values}))) {
    const Strings parts = split(choice, '=');
    if (glob_matches(parts[0], gpu.module) &&
        !contains(library, concat({parts.back(), known.unbuilt_text}))) {
      add_once(values, parts[1]);
    }
  }
  return values;
}

bool is_optional(const KnownDriver& known, std::string_view library, const Gpus& gpus) {
  return contains(words_of(known.optional), library) &&
         std::ranges::none_of(gpus, [&](const os::Gpu& gpu) {
           return library == generation_of(gpu).needed_library;
         });
}

std::string name_of_gpu(const os::Gpu& gpu) {
  if (is_wsl_gpu(gpu)) return "GPU that WSL passes in";
  std::string name(generation_of(gpu).name);
  if (const KnownDriver* maker = makers_driver(gpu); name.empty() && maker != nullptr) {
    name = maker->hardware;
  }
  if (name.empty()) name = gpu.module.empty() ? "GPU" : gpu.module + " GPU";
  return gpu.address.empty() ? name : concat({name, " at ", gpu.address});
}

const DriverReport* entry_of(const KnownDriver& known, const Report& report) {
  for (const auto& driver : report.drivers) {
    const Cause failure = driver.result.failure.cause;
    if (known_driver_for(driver.candidate.library) == &known && failure != Cause::library_missing &&
        failure != Cause::missing_in_sandbox) {
      return &driver;
    }
  }
  return nullptr;
}

bool is_listed(const os::Gpu& gpu, const DeviceInfo& device) {
  if (!is_of_type(device, "gpu")) return false;
  const KnownDriver* maker = makers_driver(gpu);
  if (maker == nullptr) return true;
  const std::string& address = device.identity.pci_address;
  return address.empty() || gpu.address.empty() ? glob_matches(maker->vendor_name, device.vendor)
                                                : address == gpu.address;
}

Gpus unsupported_gpus(const Report& report) {
  Gpus gpus = report.gpus;
  std::erase_if(gpus, [](const os::Gpu& gpu) {
    return makers_driver(gpu) == nullptr || driver_to_advise(gpu) != nullptr;
  });
  return gpus;
}

Gpus unlisted_gpus(const Report& report) {
  const auto rows = device_rows(report);
  Gpus gpus = report.gpus;
  std::erase_if(gpus, [&](const os::Gpu& gpu) {
    return driver_to_advise(gpu) == nullptr || std::ranges::any_of(rows, [&](const DeviceRow& row) {
             return is_listed(gpu, *row.device);
           });
  });
  // A device that names neither an address nor a maker may be any of them.
  if (static_cast<size_t>(std::ranges::count_if(rows, is_anonymous_gpu)) >= gpus.size()) return {};
  return gpus;
}

std::string unusable_gpu(const Report& report) {
  std::string name;
  for (const auto& row : device_rows(report)) {
    if (!is_of_type(*row.device, "gpu")) continue;
    if (is_usable(row, report)) return {};
    if (name.empty()) name = "GPU " + row.device->name;
  }
  const Gpus unlisted = unlisted_gpus(report);
  return name.empty() && !unlisted.empty() ? name_of_gpu(unlisted.front()) : name;
}

}  // namespace cleat
