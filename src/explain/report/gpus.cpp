#include "explain/report/gpus.h"

#include <algorithm>

namespace cleat {
namespace {

constexpr const char* wsl_node = "/dev/dxg";

bool is_listed(const os::Gpu& gpu, const KnownDriver& advised, const DeviceInfo& device) {
  if (!is_of_type(device, "gpu")) return false;
  if (gpu.vendor.empty()) return true;
  const std::string& address = device.identity.pci_address;
  return address.empty() || gpu.address.empty() ? glob_matches(advised.vendor_name, device.vendor)
                                                : address == gpu.address;
}

bool is_anonymous_gpu(const DeviceRow& row) {
  const DeviceInfo& device = *row.device;
  return is_of_type(device, "gpu") && device.identity.pci_address.empty() &&
         std::ranges::none_of(known_drivers(), [&](const KnownDriver& known) {
           return is_makers_own(known) && glob_matches(known.vendor_name, device.vendor);
         });
}

}  // namespace

Gpus gpus_of_machine() {
  Gpus gpus = os::pci_gpus();
  for (auto& device : os::other_render_devices()) {
    if (driver_to_advise(device) != nullptr) gpus.push_back(std::move(device));
  }
  Strings nodes = existing_paths(wsl_node);
  for (const auto& known : known_drivers()) {
    if (known.pci_vendors.empty() && known.modules.empty()) {
      append(nodes, existing_paths(known.nodes));
    }
  }
  for (const auto& node : nodes) gpus.push_back({node, {}, {}, {}});
  return gpus;
}

bool is_wsl_gpu(const os::Gpu& gpu) { return gpu.address == wsl_node; }

bool is_makers_own(const KnownDriver& known) { return !known.vendor_name.empty(); }

bool has_its_module(const KnownDriver& known, const os::Gpu& gpu) {
  return std::ranges::any_of(words_of(known.modules), [&](const std::string& module) {
    return glob_matches(module, gpu.module);
  });
}

bool is_for(const KnownDriver& known, const os::Gpu& gpu) {
  if (gpu.vendor.empty()) {
    return gpu.module.empty() ? contains(existing_paths(known.nodes), gpu.address)
                              : has_its_module(known, gpu);
  }
  const auto is_its_model = [&](const std::string& start) { return gpu.model.starts_with(start); };
  if (!known.pci_models.empty() && std::ranges::none_of(words_of(known.pci_models), is_its_model)) {
    return false;
  }
  return contains(known.pci_vendors, gpu.vendor) &&
         (is_makers_own(known) || has_its_module(known, gpu));
}

const KnownDriver* driver_to_advise(const os::Gpu& gpu) {
  for (const auto& known : known_drivers()) {
    if (!known.install_hint.empty() && is_for(known, gpu)) return &known;
  }
  return nullptr;
}

std::string name_of_gpu(const os::Gpu& gpu) {
  if (is_wsl_gpu(gpu)) return "GPU that WSL passes in";
  const KnownDriver* advised = driver_to_advise(gpu);
  const bool has_maker = advised != nullptr && is_makers_own(*advised) && !gpu.vendor.empty();
  const std::string_view maker = has_maker ? advised->hardware : std::string_view(gpu.module);
  return concat({maker, has_maker ? "" : (maker.empty() ? "GPU" : " GPU"),
                 gpu.address.empty() ? "" : " at ", gpu.address});
}

Gpus unlisted_gpus(const Report& report) {
  const auto rows = device_rows(report);
  Gpus gpus = report.gpus;
  std::erase_if(gpus, [&](const os::Gpu& gpu) {
    const KnownDriver* advised = driver_to_advise(gpu);
    return advised == nullptr || std::ranges::any_of(rows, [&](const DeviceRow& row) {
             return is_listed(gpu, *advised, *row.device);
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
