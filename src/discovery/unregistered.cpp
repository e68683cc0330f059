// Drivers that are present but that nothing registers properly.
#include <algorithm>

#include "discovery/discovery.h"
#include "discovery/known_drivers.h"
#include "os/path.h"

namespace cleat {
namespace {

std::vector<Candidate> misnamed_entries(const Strings& files) {
  std::vector<Candidate> entries;
  for (const auto& file : files) {
    Candidate candidate = candidate_from_file(file);
    if (is_library_name(candidate.library)) entries.push_back(std::move(candidate));
  }
  return entries;
}

void add_known(std::vector<const KnownDriver*>& known, const std::vector<Candidate>& entries) {
  for (const auto& entry : entries) known.push_back(known_driver_for(entry.library));
}

// At most one copy of each driver, and none of those in `registered`.
std::vector<Candidate> installed_drivers(const std::vector<const KnownDriver*>& registered,
                                         bool only_adoptable, LibraryFinder& finder) {
  std::vector<Candidate> installed;
  if (os::system_vendor_folders().empty()) return installed;
  for (const auto& known : known_drivers()) {
    if (known.library.empty() || (only_adoptable && !known.adoptable) ||
        std::find(registered.begin(), registered.end(), &known) != registered.end()) {
      continue;
    }
    Candidate candidate = candidate_from_name({}, std::string(known.library));
    finder.resolve(candidate);
    if (candidate.refusal || !candidate.stamp.exists()) {
      const std::string file = find_in(existing_paths(known.folders), known.library);
      if (file.empty()) continue;
      candidate = candidate_from_name({}, file);
      finder.resolve(candidate);
    }
    candidate.usual_entry =
        path_in(os::system_vendor_folders().front(), concat({known.name, ".icd"}));
    if (!candidate.refusal) installed.push_back(std::move(candidate));
  }
  return installed;
}

}  // namespace

std::vector<Candidate> adoptable_drivers(const Discovery& discovery, LibraryFinder& finder) {
  std::vector<const KnownDriver*> registered;
  add_known(registered, discovery.drivers);
  // Renaming its entry is how people switch a driver off.
  add_known(registered, misnamed_entries(discovery.other_files));
  return installed_drivers(registered, true, finder);
}

std::vector<Candidate> unregistered_drivers(const Settings& settings, const Host& host,
                                            const Discovery& discovery) {
  LibraryFinder finder(host, settings.privileged);
  std::vector<Candidate> unregistered = misnamed_entries(discovery.other_files);
  for (auto& candidate : unregistered) {
    finder.resolve(candidate);
    const std::string stem = candidate.name.substr(0, candidate.name.find('.', 1));
    candidate.refusal = cause::wrong_suffix{
        .file = candidate.source, .renamed = path_in(folder_of(candidate.source), stem + ".icd")};
  }

  // What a variable merely leaves out is registered all the same.
  Settings plain;
  plain.privileged = settings.privileged;
  plain.adopt = false;
  Findings unused;
  std::vector<const KnownDriver*> registered;
  add_known(registered, discover(plain, host, unused).drivers);
  add_known(registered, discovery.drivers);
  add_known(registered, unregistered);
  for (auto& candidate : installed_drivers(registered, false, finder)) {
    candidate.refusal = not_registered(candidate);
    unregistered.push_back(std::move(candidate));
  }
  return unregistered;
}

}  // namespace cleat
