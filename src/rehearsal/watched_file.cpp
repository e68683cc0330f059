#include "rehearsal/watched_file.h"

#include <algorithm>

#include "os/path.h"

namespace cleat {

FileWatch::FileWatch(const std::vector<DriverPlan>& drivers, const Host& host) : host_(host) {
  Linker linker(host.library_folders);
  for (const auto& planned : drivers) {
    if (planned.withheld) continue;
    // A driver that does not open leaves no libraries behind to see.
    for (const auto& dependency : linker.closure(planned.request.library)) {
      if (is_loader_name(dependency.name)) continue;
      if (!dependency.needed_by.empty()) names_[planned.request.library].push_back(dependency.name);
      if (dependency.path.empty()) continue;
      stamps_.emplace(dependency.path, os::stamp_of(dependency.path));
      paths_[planned.request.library].push_back(dependency.path);
    }
  }
}

// A child shows a library only for the first driver that loads it.
Strings FileWatch::libraries_of(const std::string& driver, const LibrariesSeen& seen) const {
  Strings paths;
  for (const auto* by_driver : {&paths_, &seen.while_loading, &seen.with_kernel}) {
    if (const auto found = by_driver->find(driver); found != by_driver->end()) {
      append(paths, found->second);
    }
  }
  return paths;
}

PlanFiles FileWatch::with(const LibrariesSeen& seen) const {
  auto stamps = stamps_;
  auto names = names_;
  const auto add = [&](const std::string& path, bool made_by_driver_if_new) {
    const os::FileStamp stamp = os::stamp_of(path);
    const uint64_t changed = std::max(stamp.modified, stamp.changed);
    const bool is_new = !stamp.exists() || (changed > began_ && changed <= os::file_clock());
    if (is_new && made_by_driver_if_new) return false;
    // No file ever has the second stamp.
    stamps.emplace(path, is_new ? os::FileStamp{.size = 1} : stamp);
    return true;
  };
  for (const auto* libraries : {&seen.while_loading, &seen.with_kernel}) {
    for (const auto& [driver, paths] : *libraries) {
      for (const auto& path : paths) {
        if (stamps_.contains(path) || os::is_same_file(path, host_.own_file)) continue;
        const bool is_temporary = libraries == &seen.with_kernel || !os::stamp_of(path).exists();
        if (add(path, is_temporary)) names[driver].emplace_back(file_name(path));
      }
    }
  }

  PlanFiles files;
  std::map<std::string, Strings> sought_in;  // by folder
  for (const auto& [driver, list] : names) {
    append(files.sought, list);
    for (const auto& folder : own_folders(driver)) append(sought_in[folder], list);
  }
  sort_unique(files.sought);
  files.on_path = files_on_path(files.sought, host_.library_folders);
  for (const auto& path : files.on_path) add(path, false);
  for (auto& [folder, list] : sought_in) {
    WatchedFile watched{folder, os::stamp_of(folder)};
    sort_unique(list);
    for (const auto& name : list) {
      if (!os::stamp_of(path_in(folder, name)).exists()) watched.absent.push_back(name);
      if (watched.absent.empty() || watched.absent.back() != name) {
        add(path_in(folder, name), false);
      }
    }
    if (!watched.absent.empty()) files.watched.push_back(std::move(watched));
  }
  for (const auto& [path, stamp] : stamps) files.watched.push_back({path, stamp});
  return files;
}

Strings files_on_path(const Strings& names, const Strings& folders) {
  Strings files;
  for (const auto& name : names) {
    // The program's folders may be relative, and the next program's current folder another.
    if (const auto file = find_in(folders, name); !file.empty()) {
      files.push_back(os::absolute(file));
    }
  }
  return files;
}

bool is_unchanged(const WatchedFile& file) {
  if (os::stamp_of(file.path) == file.stamp) return true;
  const auto is_there = [&](const std::string& name) {
    return os::stamp_of(path_in(file.path, name)).exists();
  };
  return !file.absent.empty() && std::none_of(file.absent.begin(), file.absent.end(), is_there);
}

}  // namespace cleat
