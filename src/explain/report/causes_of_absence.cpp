// Why a driver has no device, or a GPU no driver, as far as the machine shows it.
#include <algorithm>

#include "explain/report/gpus.h"
#include "loader/linker/diagnosis.h"
#include "os/conventions.h"
#include "os/path.h"

namespace cleat {
namespace {

bool is_without_device(const DriverReport& driver) {
  const auto was_tried = [](const Finding& note) { return note.cause == Cause::not_adopted; };
  const auto& notes = driver.result.notes;
  return driver.status() == Status::no_devices ||
         driver.result.failure.cause == Cause::driver_error ||
         (device_count(driver.result.platforms) == 0 &&
          std::any_of(notes.begin(), notes.end(), was_tried));
}

Gpus gpus_for(const KnownDriver& known, Gpus gpus) {
  std::erase_if(gpus, [&](const os::Gpu& gpu) { return !is_for(known, gpu); });
  return gpus;
}

// Null if it is not installed.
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

bool lacks_hardware(const KnownDriver& known, const Gpus& gpus) {
  if (known.hardware.empty() || !gpus_for(known, gpus).empty()) return false;
  if (!os::conventions.shows_hardware) return !gpus.empty();
  // Where GPUs show, a render node is one of theirs.
  return std::ranges::all_of(existing_paths(known.nodes), [&](const std::string& node) {
    return !gpus.empty() && node.starts_with("/dev/dri/");
  });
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

Finding other_module_version(const KnownDriver& known, const std::string& library) {
  if (!known.follows_module) return {};
  const std::string file(file_name(os::real_path(library)));
  const std::string version = file.substr(std::min(file.find(".so."), file.size() - 4) + 4);
  const std::string running = os::module_version(known.modules);
  // A soname's 1 or 1.1 is no release.
  const size_t digits = version.find('.');
  if (running.empty() || digits == std::string::npos || digits < 3 || version == running) return {};
  return cause::module_version_differs{
      .version = version, .module = known.modules, .running = running};
}

Finding missing_node(const KnownDriver& known, const Gpus& gpus) {
  const Strings required = words_of(known.required_nodes);
  if (!required.empty() && !existing_paths(required.front()).empty()) {
    for (const auto& node : required) {
      if (existing_paths(node).empty()) {
        return cause::node_missing{.node = node, .hint = known.node_hint};
      }
    }
  }
  if (gpus.empty() || !existing_paths(known.nodes).empty()) return {};
  const std::string node = (required.empty() ? words_of(known.nodes) : required).front();
  if (!os::is_in_container()) return cause::node_missing{.node = node, .hint = known.node_hint};
  return cause::gpu_not_passed_in{
      .gpu = name_of_gpu(gpus.front()), .node = node, .options = known.docker_options};
}

Finding wrong_module(const KnownDriver& known, const Gpus& gpus) {
  const auto is_driven = [&](const os::Gpu& gpu) {
    return gpu.vendor.empty() || has_its_module(known, gpu);
  };
  if (gpus.empty() || std::ranges::any_of(gpus, is_driven)) return {};
  return cause::no_kernel_module{.address = gpus[0].address,
                                 .bound = gpus[0].module,
                                 .modules = join(words_of(known.modules), " or ")};
}

// The maker's driver for older GPUs, if all of these are such.
const KnownDriver* older_driver_for(const KnownDriver& known, const Gpus& gpus) {
  const KnownDriver* older = nullptr;
  for (const auto& gpu : gpus) {
    older = driver_to_advise(gpu);
    if (older == nullptr || older == &known || older->pci_models.empty()) return nullptr;
  }
  return is_makers_own(known) ? older : nullptr;
}

// `gpus` are those that it is for.
Finding unreachable_hardware(const KnownDriver& known, const std::string& library,
                             const Gpus& gpus) {
  if (!os::conventions.shows_hardware) return {};
  if (std::ranges::any_of(gpus, is_wsl_gpu)) return cause::no_gpu_under_wsl{known.wsl_hint};
  if (auto finding = wrong_module(known, gpus)) return finding;
  if (auto finding = other_module_version(known, library)) return finding;
  if (auto finding = missing_node(known, gpus)) return finding;
  const KnownDriver* older = older_driver_for(known, gpus);
  if (older == nullptr) return {};
  return cause::gpu_too_old{.gpu = name_of_gpu(gpus.front()), .driver = older->install_hint};
}

// The variable as it is, with what it lacks for those GPUs.
Finding lacking_value(const KnownDriver& known, const Environment& environment, const Gpus& gpus) {
  if (known.needed.empty()) return {};
  const Strings setting = split(known.needed, '=');
  const std::string now = environment.get(setting[0]);
  Strings wanted;
  for (const auto& gpu : gpus) {
    for (const auto& choice : words_of(known.gpu_values)) {
      const Strings pair = split(choice, '=');
      if (glob_matches(pair[0], gpu.module)) add_once(wanted, pair[1]);
    }
  }
  if (wanted.empty()) wanted = {setting[1]};
  std::erase_if(wanted, [&](const std::string& value) { return contains(now, value); });
  if (wanted.empty()) return {};
  if (!now.empty() && !known.gpu_values.empty()) wanted.insert(wanted.begin(), now);
  return cause::variable_needed{.variable = setting[0], .value = join(wanted, ",")};
}

void add_causes_in_variables(Findings& causes, const KnownDriver& known,
                             const Environment& environment) {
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
}

// Takes the libraries that it could not open out of its notes, and returns those that matter.
Findings take_unopened(DriverReport& driver, const KnownDriver* known, const Host& host) {
  Findings unopened;
  Linker linker(host.library_folders);
  std::erase_if(driver.result.notes, [&](const Finding& note) {
    if (!is_unopened_library(note) || note.facts.size() != 2) return false;
    if (known != nullptr && contains(words_of(known->optional), file_name(note.facts[0]))) {
      return true;
    }
    const Finding why =
        note.cause == Cause::could_not_load
            ? note
            : explain_unopened(note.facts[0], note.facts[1], driver.candidate.library, linker);
    if (why) unopened.push_back(why);
    return true;
  });
  return unopened;
}

// The surest first. Many drivers also look for libraries that they can do without.
Findings causes_for(const DriverReport& driver, const KnownDriver* known, const Findings& unopened,
                    const Report& report, const Environment& environment) {
  Findings causes;
  const auto add = [&](Finding finding) {
    if (finding) causes.push_back(std::move(finding));
  };
  const Gpus gpus = known != nullptr ? gpus_for(*known, report.gpus) : Gpus();
  if (known == nullptr) {
    add(lack_of_permission(nullptr));
  } else if (lacks_hardware(*known, report.gpus)) {
    add(lacking_value(*known, environment, {}));
    if (causes.empty()) add(cause::no_hardware{known->hardware});
  } else {
    add(lack_of_permission(known));
    add(unreachable_hardware(*known, driver.candidate.library, gpus));
    add(lacking_value(*known, environment, gpus));
  }
  // A driver that is not registered may have failed its trial in any way.
  const bool is_in_place = causes.empty() && !gpus.empty() && os::conventions.shows_hardware &&
                           driver.status() != Status::skipped;
  if (known != nullptr && !lacks_hardware(*known, report.gpus)) {
    add_causes_in_variables(causes, *known, environment);
  }
  for (const auto& note : unopened) add(note);
  if (is_in_place) add(cause::all_in_place{known->stuck_hint});
  return causes;
}

// Whether another driver serves, or is the one to serve, each GPU that this one is for.
bool is_spare(const KnownDriver& known, const Report& report) {
  const Gpus waiting = gpus_for(known, unlisted_gpus(report));
  const KnownDriver* older = older_driver_for(known, waiting);
  return !gpus_for(known, report.gpus).empty() &&
         (waiting.empty() || (older != nullptr && entry_of(*older, report) != nullptr));
}

bool has_faulty_device(const DriverReport& driver) {
  return std::ranges::any_of(driver.result.platforms, [](const PlatformInfo& platform) {
    return std::ranges::any_of(platform.devices,
                               [](const DeviceInfo& device) { return bool{device.fault}; });
  });
}

// Nothing if a driver's own entry in the report says why the GPU is not listed.
Finding why_unserved(const os::Gpu& gpu, const Report& report, const Environment& environment) {
  const KnownDriver& advised = *driver_to_advise(gpu);
  Strings wsl_hints;
  bool has_module = false;
  for (const auto& known : known_drivers()) {
    has_module = has_module || has_its_module(known, gpu);
    if (!is_for(known, gpu)) continue;
    if (!known.wsl_hint.empty()) wsl_hints.emplace_back(known.wsl_hint);
    const DriverReport* entry = entry_of(known, report);
    if (entry == nullptr) continue;
    const bool has_device = device_count(entry->result.platforms) != 0;
    if (is_makers_own(known) && (&known == &advised || !has_device)) return {};
    const Finding lack = is_wsl_gpu(gpu) ? Finding() : lacking_value(known, environment, {gpu});
    if (lack && has_device) {
      return cause::gpu_needs_variable{.driver = entry->candidate.label,
                                       .gpu = name_of_gpu(gpu),
                                       .variable = lack.facts[0],
                                       .value = lack.facts[1]};
    }
    if ((lack && is_without_device(*entry)) || &known == &advised) return {};
  }
  if (is_wsl_gpu(gpu)) return cause::no_gpu_under_wsl{join(wsl_hints, " ")};
  // As when it is kept for a virtual machine. No driver that is installed here would help.
  const bool comes_with_module = gpu.module.empty() && advised.follows_module;
  if (!gpu.vendor.empty() && !has_module && !comes_with_module) return wrong_module(advised, {gpu});
  if (has_its_module(advised, gpu)) {
    Finding missing = missing_node(advised, {gpu});
    if (missing.cause == Cause::gpu_not_passed_in) return missing;
  }
  return cause::gpu_without_driver{.gpu = name_of_gpu(gpu), .driver = advised.install_hint};
}

}  // namespace

void add_causes_of_absence(Report& report, const Inputs& inputs) {
  for (auto& driver : report.drivers) {
    const KnownDriver* known = known_driver_for(driver.candidate.library);
    const Findings unopened = take_unopened(driver, known, inputs.host);
    const bool is_empty = is_without_device(driver);
    Findings causes;
    if (is_empty) {
      causes = causes_for(driver, known, unopened, report, inputs.settings.environment);
    } else if (has_faulty_device(driver)) {
      causes = unopened;
    }
    const Cause failure = driver.result.failure.cause;
    if (known == nullptr || known->hardware.empty()) {
      driver.is_idle = driver.status() == Status::no_devices && causes.empty();
    } else if (is_empty || failure == Cause::library_missing || failure == Cause::not_registered ||
               failure == Cause::missing_in_sandbox || failure == Cause::in_driver_store) {
      driver.is_idle = lacks_hardware(*known, report.gpus) || is_spare(*known, report);
    }
    driver.result.notes.insert(driver.result.notes.begin(), causes.begin(), causes.end());
  }
}

void add_unserved_gpus(Report& report, const Environment& environment, const Strings& unreached) {
  // The table's advice on what to install is for Linux.
  if (!os::conventions.shows_hardware) return;
  for (const auto& gpu : unlisted_gpus(report)) {
    const auto may_serve = [&](const std::string& library) {
      const KnownDriver* known = known_driver_for(library);
      return known == nullptr || known == driver_to_advise(gpu);
    };
    if (std::ranges::any_of(unreached, may_serve)) continue;
    if (auto why = why_unserved(gpu, report, environment)) report.notes.push_back(std::move(why));
  }
}

}  // namespace cleat
