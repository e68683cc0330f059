// Looking further for a driver whose entry names a library that is not there.
#include <algorithm>

#include "loader/discovery/discovery.h"
#include "loader/discovery/known_drivers.h"
#include "os/path.h"

namespace cleat {
namespace {

// A package that was unpacked or mounted elsewhere keeps its layout below some other root.
std::string root_of_vendors_folder(const Candidate& candidate) {
  const std::string opencl = folder_of(candidate.folder);
  if (file_name(candidate.folder) != "vendors" || file_name(opencl) != "OpenCL") return {};
  return folder_of(folder_of(opencl));
}

Strings places_under(const std::string& root, const Candidate& candidate,
                     const KnownDriver* known) {
  if (file_name(root).empty()) return {};
  Strings places;
  const std::string folder = folder_of(candidate.library);
  for (size_t at = folder.find('/'); at != std::string::npos; at = folder.find('/', at + 1)) {
    places.push_back(root + folder.substr(at));
  }
  for (const auto& system : os::system_library_folders()) places.push_back(root + system);
  for (const auto& usual : known != nullptr ? words_of(known->folders) : Strings()) {
    for (const auto& system :
         usual.starts_with("$LIB") ? os::system_library_folders() : Strings(1)) {
      append(places, os::paths_matching(root + replace_all(usual, "$LIB", system)));
    }
  }
  return places;
}

// A snap sees the host's entries, and its own /usr. What was made for the sandbox comes first.
Strings places_in_sandbox(const Candidate& candidate, const KnownDriver* known, bool privileged) {
  Strings places = existing_paths("/var/lib/snapd/lib/gl $LIB/GL/*/lib");
  const Environment environment = privileged ? Environment() : Environment::of_this_process();
  for (const auto& root : sandbox_roots(environment)) {
    append(places, places_under(root, candidate, known));
  }
  return places;
}

}  // namespace

void find_missing_libraries(std::vector<Candidate>& drivers, LibraryFinder& finder) {
  for (auto& candidate : drivers) {
    if (!finder.is_missing(candidate)) continue;
    const std::string name(file_name(candidate.library));
    const KnownDriver* known = known_driver_for(candidate.library);
    Strings places = places_under(root_of_vendors_folder(candidate), candidate, known);
    const auto is_same_driver = [&](const Candidate& other) {
      return other.stamp.exists() && known_driver_for(other.library) == known;
    };
    // With a working entry for that driver, this one really is a leftover.
    const bool in_usual_places =
        known != nullptr && std::none_of(drivers.begin(), drivers.end(), is_same_driver);
    if (in_usual_places) append(places, existing_paths(known->folders));
    if (known == nullptr || in_usual_places) {
      append(places, places_in_sandbox(candidate, known, finder.is_privileged()));
    }

    const std::string file = find_in(places, name);
    if (file.empty() && !in_usual_places) continue;
    Candidate found = candidate_from_name({}, file.empty() ? name : file);
    finder.resolve(found);
    if (found.refusal || !found.stamp.exists()) continue;
    candidate.repair = cause::found_elsewhere{.written = candidate.library, .file = found.library};
    candidate.library = found.library;
    candidate.bare_name.clear();
    candidate.stamp = found.stamp;
    candidate.refusal = {};
  }
}

}  // namespace cleat
