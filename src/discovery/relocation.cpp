// Looking further for a driver whose entry names a library that is not there.
#include <algorithm>

#include "discovery/discovery.h"
#include "discovery/known_drivers.h"
#include "os/path.h"

namespace cleat {
namespace {

// A package that was unpacked or mounted elsewhere keeps its layout below some other root.
Strings places_under_root(const Candidate& candidate) {
  const std::string opencl = folder_of(candidate.folder);
  if (file_name(candidate.folder) != "vendors" || file_name(opencl) != "OpenCL") return {};
  const std::string root = folder_of(folder_of(opencl));
  if (file_name(root).empty()) return {};

  Strings places;
  const std::string folder = folder_of(candidate.library);
  for (size_t at = folder.find('/'); at != std::string::npos; at = folder.find('/', at + 1)) {
    places.push_back(root + folder.substr(at));
  }
  for (const auto& system : os::system_library_folders()) places.push_back(root + system);
  return places;
}

}  // namespace

void find_missing_libraries(std::vector<Candidate>& drivers, LibraryFinder& finder) {
  for (auto& candidate : drivers) {
    if (!finder.is_missing(candidate)) continue;
    const std::string name(file_name(candidate.library));
    const KnownDriver* known = known_driver_for(candidate.library);
    Strings places = places_under_root(candidate);
    const auto is_same_driver = [&](const Candidate& other) {
      return other.stamp.exists() && known_driver_for(other.library) == known;
    };
    // With a working entry for that driver, this one really is a leftover.
    const bool in_usual_places =
        known != nullptr && std::none_of(drivers.begin(), drivers.end(), is_same_driver);
    if (in_usual_places) append(places, existing_paths(known->folders));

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
