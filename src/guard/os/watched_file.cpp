#include "guard/os/watched_file.h"

#include <algorithm>

#include "os/path.h"

namespace cleat {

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
