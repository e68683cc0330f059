// Why a driver has no device, or a GPU no driver, as far as the machine shows it.
//
// A driver that finds nothing rarely says why. So this file sets what vendors/drivers.def says the
// driver needs against what the machine has: GPUs, kernel modules, device nodes, variables and
// folders. If ROCm has no device, an AMD GPU is present, and /dev/kfd belongs to the group
// `render`, the cause is device_node_denied. With no AMD GPU it is no_hardware, and nothing is
// wrong.
#include <algorithm>

#include "explain/report/gpus.h"
#include "explain/report/packages.h"
#include "loader/linker/diagnosis.h"
#include "os/conventions.h"
#include "os/files.h"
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

bool lacks_hardware(const KnownDriver& known, const Gpus& gpus) {
  if (known.hardware.empty() || !gpus_for(known, gpus).empty()) return false;
  if (!os::conventions.shows_hardware) return !gpus.empty();
  // If the machine's GPUs are known, a render node belongs to one of them, and is no sign of other
  // hardware.
  return std::ranges::all_of(existing_paths(known.nodes), [&](const std::string& node) {
    return !gpus.empty() && node.starts_with("/dev/dri/");
  });
}

Finding lack_of_permission(const KnownDriver* known, os::Confinement confinement) {
  const auto forbidden = os::forbidden_device_nodes(confinement);
  if (!forbidden) return {};
  const Strings own = known != nullptr
                          ? existing_paths(concat({known->nodes, " ", known->required_nodes}))
                          : Strings();
  Strings paths;
  Strings groups;
  for (const auto& node : *forbidden) {
    if (known != nullptr && !known->nodes.empty() && !contains(own, node.path)) continue;
    paths.push_back(node.path);
    add_once(groups, node.group);
  }
  if (paths.empty()) return {};
  if (contains(groups, "")) groups.clear();  // no group would open them all
  return cause::device_node_denied{
      .nodes = join(paths, ", "), .groups = join(groups, ","), .account = os::account_for_shell()};
}

Finding other_module_version(const KnownDriver& known, const std::string& library,
                             os::Confinement confinement) {
  if (!known.follows_module) return {};
  const std::string file(file_name(os::real_path(library, confinement).value_or(library)));
  const std::string version = file.substr(std::min(file.find(".so."), file.size() - 4) + 4);
  const std::string running = os::module_version(known.modules);
  // A soname's 1 or 1.1 is no release.
  const size_t digits = version.find('.');
  if (running.empty() || digits == std::string::npos || digits < 3 || version == running) return {};
  return cause::module_version_differs{
      .version = version, .module = known.modules, .running = running};
}

Finding missing_node(const KnownDriver& known, const Gpus& gpus) {
  const bool has_none = existing_paths(known.nodes).empty();
  Strings missing = words_of(known.required_nodes);
  if (missing.empty() && has_none) missing = words_of(known.nodes);
  // The render node that is there may be another GPU's.
  if (gpus.size() == 1 && contains(known.nodes, "renderD")) {
    missing.push_back(os::render_node_of(gpus.front()));
  }
  std::erase_if(missing, [](const std::string& node) {
    return node.empty() || !existing_paths(node).empty();
  });
  if (missing.empty()) return {};
  // Some nodes are made on demand, and the host may lack them too.
  const bool can_be_made = !has_none && !known.node_hint.empty();
  if (can_be_made || gpus.empty() || !os::is_in_container()) {
    return cause::node_missing{.node = missing.front(), .hint = known.node_hint};
  }
  return cause::gpu_not_passed_in{
      .gpu = name_of_gpu(gpus.front()), .node = missing.front(), .options = known.docker_options};
}

Finding wrong_module(const KnownDriver& known, const Gpus& gpus) {
  const auto may_be_driven = [&](const os::Gpu& gpu) {
    return gpu.vendor.empty() || !gpu.is_module_known || has_its_module(known, gpu);
  };
  if (gpus.empty() || std::ranges::any_of(gpus, may_be_driven)) return {};
  return cause::no_kernel_module{.address = gpus[0].address,
                                 .bound = gpus[0].module,
                                 .modules = join(words_of(known.modules), " or ")};
}

bool serves_none(const KnownDriver& known, const DriverReport& driver, const Gpus& gpus,
                 const Environment& environment) {
  return !gpus.empty() && std::ranges::none_of(gpus, [&](const os::Gpu& gpu) {
    return serves(known, gpu) || is_packaged_for(gpu, driver.candidate.library, environment);
  });
}

// `gpus` are those that it is for.
Finding unreachable_hardware(const KnownDriver& known, const std::string& library, const Gpus& gpus,
                             os::Confinement confinement) {
  if (!os::conventions.shows_hardware) return {};
  if (std::ranges::any_of(gpus, is_wsl_gpu)) return cause::no_gpu_under_wsl{known.wsl_hint};
  if (auto finding = wrong_module(known, gpus)) return finding;
  if (auto finding = other_module_version(known, library, confinement)) return finding;
  return missing_node(known, gpus);
}

// Empty if they would show nothing. The library is large, so it is read only for a GPU.
std::string bytes_of_library(const KnownDriver& known, const DriverReport& driver,
                             const Gpus& gpus) {
  constexpr size_t most = size_t{64} << 20;
  if (known.unbuilt_text.empty() || gpus.empty()) return {};
  return os::File(driver.candidate.library).read_up_to(most);
}

// The driver's variable, extended for the GPUs that are not listed yet. Setting it replaces the
// driver's default, so the value also names the devices that work now.
Finding lacking_value(const KnownDriver& known, const DriverReport& driver, const Report& report,
                      const Environment& environment) {
  if (known.needed.empty()) return {};
  const Strings setting = split(known.needed, '=');
  const std::string now = environment.get(setting[0]);
  Strings values = split_list(now, ',');
  const auto add = [&](const Strings& more) {
    for (const auto& value : more) {
      if (!contains(now, value)) add_once(values, value);
    }
  };
  const Gpus gpus = gpus_for(known, report.gpus);
  for (const auto& row : device_rows(report)) {
    if (row.driver != &driver || !now.empty()) continue;
    if (is_of_type(*row.device, "cpu")) add({setting[1]});
    for (const auto& gpu : gpus) {
      if (is_listed(gpu, *row.device)) add(values_for(known, gpu));
    }
  }
  const size_t kept = values.size();
  const Gpus waiting = gpus_for(known, unlisted_gpus(report));
  const std::string library = bytes_of_library(known, driver, gpus);
  Finding unbuilt;
  for (const auto& gpu : waiting.empty() ? gpus : waiting) {
    const Strings built = values_for(known, gpu, library);
    add(built);
    if (built.empty() && !values_for(known, gpu).empty()) {
      unbuilt = cause::not_built_for{name_of_gpu(gpu)};
    }
  }
  if (std::ranges::all_of(gpus, is_wsl_gpu)) add({setting[1]});
  if (values.size() == kept) return unbuilt;
  return cause::variable_needed{.variable = setting[0], .value = join(values, ",")};
}

// No value is known to work unless the library lies in the prefix's own lib folder.
Finding unset_home(const KnownDriver& known, const std::string& library,
                   const Environment& environment, os::Confinement confinement) {
  if (known.home_variable.empty() || environment.has(known.home_variable)) return {};
  const std::string folder = folder_of(os::real_path(library, confinement).value_or(library));
  const bool is_in_prefix = file_name(folder) == "lib" || file_name(folder) == "lib64";
  return cause::home_variable_unset{.variable = known.home_variable,
                                    .value = is_in_prefix ? folder_of(folder) : ""};
}

bool is_known_to_be_unwritable(const std::string& folder, const Inputs& inputs) {
  return !os::may_write(folder, inputs.host.confinement).value_or(true);
}

Finding unwritable_cache(const KnownDriver& known, const Inputs& inputs) {
  const Strings caches = with_variables(known.cache_folders, inputs.settings.environment);
  if (caches.empty() || !is_known_to_be_unwritable(caches.front(), inputs)) return {};
  return cause::driver_cache_unwritable{
      .folder = caches.front(), .variable = words_of(known.cache_folders).front().substr(1)};
}

Finding unwritable_temporary_folder(const Inputs& inputs) {
  std::string folder = inputs.settings.environment.get("TMPDIR");
  if (folder.empty()) folder = "/tmp";
  if (!is_known_to_be_unwritable(folder, inputs)) return {};
  return cause::temporary_folder_unwritable{folder};
}

// Takes the libraries that it could not open out of its notes, and returns those that matter.
Findings take_unopened(DriverReport& driver, const KnownDriver* known, const Gpus& gpus,
                       const Host& host) {
  Findings unopened;
  Linker linker(host.library_folders);
  std::erase_if(driver.result.notes, [&](const Finding& note) {
    if (!is_unopened_library(note) || note.facts.size() != 2) return false;
    if (known != nullptr && is_optional(*known, file_name(note.facts[0]), gpus)) {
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

bool died_without_device(const DriverReport& driver) {
  return is_death(driver.result.failure) && device_count(driver.result.platforms) == 0;
}

void add_cause(Findings& causes, Finding finding) {
  if (finding) causes.push_back(std::move(finding));
}

// In the next three functions, what was observed comes first, and then what is inferred. A driver
// gets the same causes whether it has died or has answered, except those that cannot lead to a
// crash.

Finding missing_setting(const KnownDriver& known, const DriverReport& driver, const Report& report,
                        const Inputs& inputs) {
  const Environment& environment = inputs.settings.environment;
  if (!died_without_device(driver)) return lacking_value(known, driver, report, environment);
  return unset_home(known, driver.candidate.library, environment, inputs.host.confinement);
}

// In the words of Intel's runtime, and of its newer releases.
bool warns_of_small_bar(const DriverReport& driver) {
  return contains(driver.result.output, "Small BAR detected") ||
         contains(driver.result.output, "Resizable BAR not detected");
}

// For a known driver whose hardware may be there.
Findings obstacles_to(const KnownDriver& known, const DriverReport& driver, const Report& report,
                      const Inputs& inputs) {
  const Environment& environment = inputs.settings.environment;
  const os::Confinement confinement = inputs.host.confinement;
  const bool has_died = died_without_device(driver);
  const Gpus gpus = gpus_for(known, report.gpus);
  Findings causes;
  if (!has_died || !known.hardware.empty()) {
    add_cause(causes, lack_of_permission(&known, confinement));
  }
  if (!serves_none(known, driver, gpus, environment)) {
    add_cause(causes, unreachable_hardware(known, driver.candidate.library, gpus, confinement));
  }
  add_cause(causes, missing_setting(known, driver, report, inputs));
  add_cause(causes, unwritable_cache(known, inputs));
  if (has_died) return causes;
  if (warns_of_small_bar(driver)) causes.push_back(cause::small_bar{});
  for (const auto& name : words_of(known.hiding)) {
    if (!environment.has(name)) continue;
    causes.push_back(cause::hidden_by_variable{.variable = name, .value = environment.get(name)});
  }
  return causes;
}

Findings causes_for(const DriverReport& driver, const KnownDriver* known, const Findings& unopened,
                    const Report& report, const Inputs& inputs) {
  Findings causes;
  if (known == nullptr) {
    add_cause(causes, lack_of_permission(nullptr, inputs.host.confinement));
  } else if (lacks_hardware(*known, report.gpus)) {
    const Finding setting = missing_setting(*known, driver, report, inputs);
    causes.push_back(setting ? setting : cause::no_hardware{known->hardware});
  } else {
    causes = obstacles_to(*known, driver, report, inputs);
  }
  causes.insert(causes.end(), unopened.begin(), unopened.end());
  const bool has_died = died_without_device(driver);
  if (has_died) add_cause(causes, unwritable_temporary_folder(inputs));
  if (known == nullptr || !os::conventions.shows_hardware) return causes;

  const Gpus gpus = gpus_for(*known, report.gpus);
  // A driver that is not registered may have failed its trial in any way.
  const bool has_answered = !has_died && driver.status() != Status::skipped;
  if (serves_none(*known, driver, gpus, inputs.settings.environment)) {
    const InstallAdvice advice = advice_for(gpus.front(), report, inputs.settings.environment);
    causes.push_back(cause::gpu_too_old{.gpu = name_of_gpu(gpus.front()),
                                        .drivers = advice.drivers,
                                        .packaged = advice.packaged,
                                        .command = advice.command});
  } else if (causes.empty() && !gpus.empty() && has_answered) {
    causes.push_back(cause::all_in_place{.hint = known->stuck_hint,
                                         .words = last_line_of(driver.result.output)});
  }
  return causes;
}

// Whether another driver serves, or is the one to serve, each GPU that this one is for.
bool is_spare(const KnownDriver& known, const Report& report) {
  const auto has_another = [&](const os::Gpu& gpu) {
    return !serves(known, gpu) &&
           std::ranges::any_of(known_drivers(), [&](const KnownDriver& other) {
             return !other.install_hint.empty() && serves(other, gpu) &&
                    entry_of(other, report) != nullptr;
           });
  };
  return !gpus_for(known, report.gpus).empty() &&
         std::ranges::all_of(gpus_for(known, unlisted_gpus(report)), has_another);
}

// What an installed driver has to do with a GPU that is not listed.
struct PartInAbsence {
  bool is_explained_in_its_entry = false;  // of the report
  Finding needed_variable{};
};

PartInAbsence part_of(const KnownDriver& known, const DriverReport& entry, const os::Gpu& gpu,
                      const Report& report, const Environment& environment) {
  const bool is_advised = &known == driver_to_advise(gpu);
  const bool has_device = device_count(entry.result.platforms) != 0;
  if ((is_makers_own(known) || known.pci_vendors.empty()) && (is_advised || !has_device) &&
      !entry.is_idle) {
    return {.is_explained_in_its_entry = true};
  }
  const Finding lack =
      is_wsl_gpu(gpu) ? Finding() : lacking_value(known, entry, report, environment);
  const bool needs_value = lack.cause == Cause::variable_needed;
  if (needs_value && has_device) {
    return {.needed_variable = cause::gpu_needs_variable{.driver = entry.candidate.label,
                                                         .gpu = name_of_gpu(gpu),
                                                         .variable = lack.facts[0],
                                                         .value = lack.facts[1]}};
  }
  return {.is_explained_in_its_entry = is_advised || (needs_value && is_without_device(entry))};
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
    if (entry == nullptr && known.wsl_needs_it) {
      wsl_hints.push_back(concat({"It also needs ", known.install_hint, "."}));
    }
    if (entry == nullptr) continue;
    const PartInAbsence part = part_of(known, *entry, gpu, report, environment);
    if (part.is_explained_in_its_entry) return {};
    if (part.needed_variable) return part.needed_variable;
  }
  if (is_wsl_gpu(gpu)) return cause::no_gpu_under_wsl{join(wsl_hints, " ")};
  // As when it is kept for a virtual machine. No driver that is installed here would help.
  const bool comes_with_module = gpu.module.empty() && advised.follows_module;
  if (!has_module && !comes_with_module) {
    if (auto finding = wrong_module(advised, {gpu})) return finding;
  }
  if (has_its_module(advised, gpu) && !gpu.vendor.empty()) {
    Finding missing = missing_node(advised, {gpu});
    if (missing.cause == Cause::gpu_not_passed_in) return missing;
  }
  const InstallAdvice advice = advice_for(gpu, report, environment);
  return cause::gpu_without_driver{.gpu = name_of_gpu(gpu),
                                   .drivers = advice.drivers,
                                   .packaged = advice.packaged,
                                   .command = advice.command};
}

}  // namespace

void add_causes_of_absence(Report& report, const Inputs& inputs) {
  for (auto& driver : report.drivers) {
    const KnownDriver* known = known_driver_for(driver.candidate.library);
    const Findings unopened = take_unopened(driver, known, report.gpus, inputs.host);
    const bool is_empty = is_without_device(driver);
    Findings causes;
    if (is_empty || died_without_device(driver)) {
      causes = causes_for(driver, known, unopened, report, inputs);
    } else if (has_faulty_device(driver)) {
      causes = unopened;
      add_cause(causes, unwritable_temporary_folder(inputs));
    }
    const Cause failure = driver.result.failure.cause;
    if (known == nullptr || known->hardware.empty()) {
      driver.is_idle = driver.status() == Status::no_devices && causes.empty();
    } else if (is_empty || failure == Cause::library_missing || failure == Cause::not_registered ||
               failure == Cause::installed_without_icd || failure == Cause::missing_in_sandbox ||
               failure == Cause::in_driver_store) {
      driver.is_idle = lacks_hardware(*known, report.gpus) || is_spare(*known, report);
    }
    // After a crash, the notes from the crash come before the causes that the machine suggests.
    Findings& notes = driver.result.notes;
    notes.insert(died_without_device(driver) ? notes.end() : notes.begin(), causes.begin(),
                 causes.end());
    if (is_empty && std::ranges::none_of(notes, may_explain_failure)) {
      notes.push_back(cause::cause_unknown{last_line_of(driver.result.output)});
    }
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
  const auto is_gpu = [](const DeviceRow& row) { return is_of_type(*row.device, "gpu"); };
  if (std::ranges::any_of(device_rows(report), is_gpu)) return;
  for (const auto& gpu : unsupported_gpus(report)) {
    report.notes.push_back(cause::gpu_unsupported{
        .gpu = name_of_gpu(gpu), .command = command_to_install_pocl(report, environment)});
  }
}

}  // namespace cleat
