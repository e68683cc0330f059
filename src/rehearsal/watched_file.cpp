#include "rehearsal/watched_file.h"

#include <algorithm>

#include "linker/linker.h"
#include "os/path.h"

namespace cleat {

std::vector<WatchedFile> files_to_watch(const LibrariesSeen& libraries,
                                        const Strings& library_path) {
  Linker linker(library_path);
  Strings files;
  std::map<std::string, Strings> sought_in;  // by folder
  for (const auto& [driver, loaded] : libraries) {
    Strings names;
    append(files, loaded);
    for (const auto& path : loaded) names.emplace_back(file_name(path));
    // A driver that did not open leaves no libraries behind to see.
    for (const auto& dependency : linker.closure(driver)) {
      files.push_back(dependency.path);
      names.push_back(dependency.name);
    }
    sort_unique(names);
    Strings folders = own_folders(driver);
    append(folders, library_path);
    for (const auto& folder : folders) append(sought_in[folder], names);
  }

  std::vector<WatchedFile> watched;
  sort_unique(files);
  std::erase(files, "");
  for (const auto& file : files) watched.push_back({file, os::stamp_of(file), {}});
  for (auto& [folder, names] : sought_in) {
    WatchedFile watched_file{folder, os::stamp_of(folder), {}};
    sort_unique(names);
    for (const auto& name : names) {
      if (!name.empty() && !os::stamp_of(path_in(folder, name)).exists()) {
        watched_file.absent.push_back(name);
      }
    }
    if (!watched_file.absent.empty()) watched.push_back(std::move(watched_file));
  }
  return watched;
}

bool is_unchanged(const WatchedFile& watched_file) {
  if (os::stamp_of(watched_file.path) == watched_file.stamp) return true;
  return !watched_file.absent.empty() &&
         std::none_of(watched_file.absent.begin(), watched_file.absent.end(),
                      [&](const std::string& name) {
                        return os::stamp_of(path_in(watched_file.path, name)).exists();
                      });
}

}  // namespace cleat
