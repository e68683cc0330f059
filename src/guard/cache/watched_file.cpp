#include "guard/cache/watched_file.h"

#include <algorithm>

#include "loader/linker/linker.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat {

namespace {

constexpr os::FileStamp stamp_of_no_file{.size = 1};  // and so makes the plan stale

}  // namespace

FileWatch::FileWatch(Strings drivers, const Host& host)
    : host_(host), drivers_(std::move(drivers)) {
  for (const auto& driver : drivers_) stamps_.emplace(driver, os::stamp_of(driver));
}

bool FileWatch::has_changed(const os::FileStamp& stamp) const {
  const uint64_t changed = std::max(stamp.modified, stamp.changed);
  return changed > began_ && changed <= os::file_clock();
}

void FileWatch::add_dependencies() {
  Linker linker(host_.library_folders);
  for (const auto& driver : drivers_) {
    for (const auto& dependency : linker.closure(driver)) {
      if (is_loader_name(dependency.name)) continue;
      if (!dependency.needed_by.empty()) names_[driver].push_back(dependency.name);
      if (dependency.path.empty()) continue;
      const os::FileStamp stamp = os::stamp_of(dependency.path);
      stamps_.emplace(dependency.path, has_changed(stamp) ? stamp_of_no_file : stamp);
      paths_[driver].push_back(dependency.path);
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
    const bool is_new = !stamp.exists() || has_changed(stamp);
    if (is_new && made_by_driver_if_new) return false;
    stamps.emplace(path, is_new ? stamp_of_no_file : stamp);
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
    for (const auto& folder : own_folders(driver, os::Confinement::none))
      append(sought_in[folder], list);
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

std::vector<WatchedFile> watch_files(Strings paths) {
  sort_unique(paths);
  std::vector<WatchedFile> files;
  for (auto& path : paths) {
    if (const auto stamp = os::stamp_of(path); stamp.exists()) {
      files.push_back({std::move(path), stamp});
    }
  }
  return files;
}

bool is_unchanged(const WatchedFile& file) {
  if (os::stamp_of(file.path).is_same_version(file.stamp)) return true;
  const auto is_there = [&](const std::string& name) {
    return os::stamp_of(path_in(file.path, name)).exists();
  };
  return !file.absent.empty() && std::none_of(file.absent.begin(), file.absent.end(), is_there);
}

}  // namespace cleat
