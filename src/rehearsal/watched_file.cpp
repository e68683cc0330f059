#include "rehearsal/watched_file.h"

#include <algorithm>

#include "linker/linker.h"
#include "os/path.h"

namespace cleat {

Strings& list_named(std::vector<NamedList>& lists, const std::string& name) {
  for (auto& list : lists) {
    if (list.name == name) return list.items;
  }
  return lists.emplace_back(NamedList{name, {}}).items;
}

std::vector<Witness> gather_witnesses(const LibrariesSeen& libraries, const Strings& library_path) {
  Linker linker(library_path);
  Strings files;
  std::vector<NamedList> sought_in;  // by folder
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
    for (const auto& folder : folders) append(list_named(sought_in, folder), names);
  }

  std::vector<Witness> witnesses;
  sort_unique(files);
  std::erase(files, "");
  for (const auto& file : files) witnesses.push_back({file, os::stamp_of(file), {}});
  for (auto& [folder, names] : sought_in) {
    Witness witness{folder, os::stamp_of(folder), {}};
    sort_unique(names);
    for (const auto& name : names) {
      if (!name.empty() && !os::stamp_of(path_in(folder, name)).exists()) {
        witness.absent.push_back(name);
      }
    }
    if (!witness.absent.empty()) witnesses.push_back(std::move(witness));
  }
  return witnesses;
}

bool still_holds(const Witness& witness) {
  if (os::stamp_of(witness.path) == witness.stamp) return true;
  return !witness.absent.empty() &&
         std::none_of(witness.absent.begin(), witness.absent.end(), [&](const std::string& name) {
           return os::stamp_of(path_in(witness.path, name)).exists();
         });
}

}  // namespace cleat
