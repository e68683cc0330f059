#include "guard/cache/plan_files.h"

#include <algorithm>

#include "loader/linker/linker.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat {

namespace {

// For a file that changed during the rehearsal. No file has this stamp, so the plan is stale at
// once.
constexpr os::FileStamp stamp_of_no_file{.size = 1};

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
  if (has_dependencies_) return;
  has_dependencies_ = true;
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

void FileWatch::watch(const std::string& path, Stamps& stamps) const {
  const os::FileStamp stamp = os::stamp_of(path);
  stamps.emplace(path, is_settled(stamp) ? stamp : stamp_of_no_file);
}

// A driver may make libraries of its own, such as a compiled kernel. Those are no part of the plan.
void FileWatch::add_loaded(const ByDriver& loaded, bool in_kernel, Stamps& stamps,
                           ByDriver& names) const {
  for (const auto& [driver, paths] : loaded) {
    for (const auto& path : paths) {
      if (stamps_.contains(path) || os::is_same_file(path, host_.own_file)) continue;
      const os::FileStamp stamp = os::stamp_of(path);
      const bool is_made_by_driver = !stamp.exists() || (in_kernel && has_changed(stamp));
      if (is_made_by_driver) continue;
      watch(path, stamps);
      names[driver].emplace_back(file_name(path));
    }
  }
}

// Watches those of the sought libraries that it has. The result names the others.
WatchedFile FileWatch::watch_own_folder(const std::string& folder, Strings sought,
                                        Stamps& stamps) const {
  WatchedFile watched{folder, os::stamp_of(folder)};
  sort_unique(sought);
  for (const auto& name : sought) {
    if (os::stamp_of(path_in(folder, name)).exists()) {
      watch(path_in(folder, name), stamps);
    } else {
      watched.absent.push_back(name);
    }
  }
  return watched;
}

PlanFiles FileWatch::files_with(const LibrariesSeen& seen) const {
  Stamps stamps = stamps_;
  ByDriver names = names_;
  add_loaded(seen.while_loading, false, stamps, names);
  add_loaded(seen.with_kernel, true, stamps, names);

  PlanFiles files;
  std::map<std::string, Strings> sought_in;  // by folder
  for (const auto& [driver, list] : names) {
    append(files.sought, list);
    for (const auto& folder : own_folders(driver, os::Confinement::none)) {
      append(sought_in[folder], list);
    }
  }
  sort_unique(files.sought);
  files.on_path = files_on_path(files.sought, host_.library_folders);
  for (const auto& path : files.on_path) watch(path, stamps);
  for (const auto& [folder, sought] : sought_in) {
    WatchedFile watched = watch_own_folder(folder, sought, stamps);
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

}  // namespace cleat
