// Drivers that are present but that nothing registers properly.
#include <algorithm>

#include "build_config.h"
#include "discovery/discovery.h"
#include "os/machine.h"
#include "os/path.h"

namespace cleat {
namespace {

bool is_registered(const Candidate& found, const std::vector<Candidate>& registered) {
  return std::any_of(registered.begin(), registered.end(), [&](const Candidate& other) {
    // Another copy of the same driver counts: its file name starts alike.
    return other.stamp.is_same_file(found.stamp) ||
           ((other.stamp.exists() || other.refusal.cause == Cause::excluded) &&
            file_name(other.library).starts_with(found.name));
  });
}

// What the search finds when no variable redirects it.
std::vector<Candidate> registered_by_default(const Settings& settings, const Host& host) {
  Settings plain;
  plain.privileged = settings.privileged;
  Findings unused;
  return discover(plain, host, unused).drivers;
}

}  // namespace

std::vector<Candidate> unregistered_drivers(const Settings& settings, const Host& host,
                                            const Discovery& discovery) {
  LibraryFinder finder(host, settings.privileged);
  std::vector<Candidate> unregistered;
  for (const auto& file : discovery.other_files) {
    Candidate candidate = candidate_from_file(file);
    if (!is_library_name(candidate.library)) continue;
    finder.resolve(candidate);
    const std::string stem = candidate.name.substr(0, candidate.name.find('.', 1));
    candidate.refusal =
        cause::wrong_suffix{.file = file, .renamed = path_in(folder_of(file), stem + ".icd")};
    unregistered.push_back(std::move(candidate));
  }

  const Strings system_folders = os::system_vendor_folders();
  if (system_folders.empty()) return unregistered;
  const auto by_default = registered_by_default(settings, host);
  for (const auto& line : split(build::known_drivers, '\n')) {
    const Strings columns = split_list(line, ' ');
    Strings libraries;
    for (const auto& folder : os::system_library_folders()) {
      add_once(libraries, replace_all(columns.back(), "$LIB", folder));
    }
    for (const auto& library : libraries) {
      Candidate candidate = candidate_from_name({}, library);
      finder.resolve(candidate);
      if (candidate.refusal || !candidate.stamp.exists() ||
          is_registered(candidate, discovery.drivers) || is_registered(candidate, by_default) ||
          is_registered(candidate, unregistered)) {
        continue;
      }
      const auto file = path_in(system_folders.front(), columns.front() + ".icd");
      candidate.refusal = cause::not_registered{.library = candidate.library, .icd_file = file};
      unregistered.push_back(std::move(candidate));
    }
  }
  return unregistered;
}

}  // namespace cleat
