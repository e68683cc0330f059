// Drivers that are present but that nothing registers properly.
//
// A container often has NVIDIA's library and no nvidia.icd. vendors/drivers.def says where such
// libraries usually are. Start-up looks only for those that the table calls adoptable, and the
// guard decides whether to use them. The report looks further, also at entries with a wrong suffix
// or switched off.
#include <algorithm>

#include "loader/discovery/discovery.h"
#include "loader/discovery/known_drivers.h"
#include "loader/discovery/switched_off.h"
#include "os/path.h"

namespace cleat {
namespace {

std::vector<Candidate> misnamed_entries(const Strings& files, os::Confinement confinement) {
  std::vector<Candidate> entries;
  for (const auto& file : files) {
    Candidate candidate = candidate_from_file(file, confinement);
    if (is_library_name(candidate.library)) entries.push_back(std::move(candidate));
  }
  return entries;
}

void add_known(std::vector<const KnownDriver*>& known, const std::vector<Candidate>& entries) {
  for (const auto& entry : entries) known.push_back(known_driver_for(entry.library));
}

// Most machines lack a board's GPU, and its node shows that sooner than a search for its library.
bool is_worth_adopting(const KnownDriver& known) {
  return known.adoptable && (!known.pci_vendors.empty() || known.modules.empty() ||
                             !existing_paths(known.nodes).empty());
}

// `folders` are searched last.
std::optional<Candidate> find_installed(const KnownDriver& known, const std::string& name,
                                        LibraryFinder& finder, const Strings& folders) {
  Candidate candidate = candidate_from_name({}, name);
  finder.resolve(candidate);
  if (candidate.refusal || !candidate.stamp.exists()) {
    std::string file = find_in(existing_paths(known.folders), name);
    if (file.empty()) file = find_in(folders, name);
    if (file.empty()) return std::nullopt;
    candidate = candidate_from_name({}, file);
    finder.resolve(candidate);
  }
  // The process may have that soname from a file of any name.
  if (candidate.refusal || known_driver_for(candidate.library) != &known) return std::nullopt;
  candidate.usual_entry =
      path_in(os::system_vendor_folders().front(), concat({known.name, ".icd"}));
  return candidate;
}

// At most one copy of each driver, and none of those in `registered`.
std::vector<Candidate> installed_drivers(const std::vector<const KnownDriver*>& registered,
                                         bool only_adoptable, LibraryFinder& finder,
                                         const Strings& folders = {}) {
  std::vector<Candidate> installed;
  if (os::system_vendor_folders().empty()) return installed;
  for (const auto& known : known_drivers()) {
    if (known.library.empty() || std::ranges::count(registered, &known) != 0 ||
        (only_adoptable && !is_worth_adopting(known))) {
      continue;
    }
    for (const auto& name :
         words_of(concat({known.library, " ", only_adoptable ? TableText() : known.other_names}))) {
      if (auto candidate = find_installed(known, name, finder, folders)) {
        installed.push_back(std::move(*candidate));
        break;
      }
    }
  }
  return installed;
}

// Some boards ship a library that only a program which links it can use.
Finding why_unused(const Candidate& driver) {
  constexpr size_t most = size_t{128} << 20;
  const bool may_be_no_icd = !known_driver_for(driver.library)->other_names.empty();
  if (may_be_no_icd &&
      !contains(os::File(driver.library).read_up_to(most), "clIcdGetPlatformIDsKHR")) {
    return cause::installed_without_icd{driver.library};
  }
  return not_registered(driver);
}

// Windows also keeps the packages of old versions and of GPUs that have gone, so none is loaded.
std::vector<Candidate> stored_drivers(std::vector<const KnownDriver*> registered) {
  Strings names;
  for (const auto& known : known_drivers()) {
    if (std::ranges::count(registered, &known) == 0) append(names, words_of(known.store_files));
  }
  std::vector<Candidate> stored;
  for (const auto& file : os::files_in_driver_store(names)) {
    const KnownDriver* known = known_driver_for(file);
    if (std::ranges::count(registered, known) != 0 || check_library_file(file)) continue;
    registered.push_back(known);
    stored.push_back(candidate_from_name({}, file));
    stored.back().refusal =
        cause::in_driver_store{.library = file, .bits = sizeof(void*) == 4 ? "32" : "64"};
  }
  return stored;
}

}  // namespace

std::vector<Candidate> adoptable_drivers(const Discovery& discovery, LibraryFinder& finder) {
  std::vector<const KnownDriver*> registered;
  Strings beside;
  for (const auto& entry : discovery.drivers) {
    const KnownDriver* known = known_driver_for(entry.library);
    if (known == nullptr) continue;
    // It may name another of the driver's libraries, which is no ICD.
    if (library_stem(entry.library) == library_stem(known->library)) {
      registered.push_back(known);
    } else if (os::is_absolute(entry.library)) {
      beside.push_back(folder_of(entry.library));
    }
  }
  auto drivers = installed_drivers(registered, true, finder, beside);
  std::erase_if(drivers, [&](const Candidate& driver) {
    return !entry_that_switches_off(*known_driver_for(driver.library), discovery).empty();
  });
  return drivers;
}

Discovery discover_without_variables(const Settings& settings, const Host& host) {
  Settings plain;
  plain.privileged = settings.privileged;
  plain.adopt = false;
  Findings unused;
  return discover(plain, host, unused);
}

std::vector<Candidate> unregistered_drivers(const Settings& settings, const Host& host,
                                            const Discovery& discovery) {
  LibraryFinder finder(host, settings.privileged);
  std::vector<Candidate> unregistered = misnamed_entries(discovery.other_files, host.confinement);
  for (auto& candidate : unregistered) {
    finder.resolve(candidate);
    const std::string stem = candidate.name.substr(0, candidate.name.find('.', 1));
    candidate.refusal = cause::wrong_suffix{
        .file = candidate.source, .renamed = path_in(folder_of(candidate.source), stem + ".icd")};
  }

  // What a variable merely leaves out is registered all the same.
  const Discovery usual = discover_without_variables(settings, host);
  std::vector<const KnownDriver*> registered;
  for (const Discovery* found : {&usual, &discovery}) {
    for (const auto& entry : found->drivers) {
      if (entry.refusal.cause == Cause::library_missing) continue;
      registered.push_back(known_driver_for(entry.library));
    }
  }
  add_known(registered, unregistered);
  for (auto& candidate : installed_drivers(registered, false, finder)) {
    const std::string entry = entry_that_switches_off(*known_driver_for(candidate.library), usual);
    candidate.refusal = entry.empty()
                            ? why_unused(candidate)
                            : cause::switched_off{.library = candidate.library, .file = entry};
    unregistered.push_back(std::move(candidate));
  }
  for (auto& candidate : stored_drivers(registered)) unregistered.push_back(std::move(candidate));
  return unregistered;
}

}  // namespace cleat
