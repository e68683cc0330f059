// The files that a plan rests on. If one changes, the plan is stale.
#pragma once

#include <map>

#include "os/files.h"

namespace cleat {

using LibrariesSeen = std::map<std::string, Strings>;  // as in ChildRunner

struct WatchedFile {
  void fields(auto& each) { each(path, stamp, absent); }

  std::string path;
  os::FileStamp stamp;
  // For a folder: the libraries that it lacks and that would be taken from it. Other files may
  // come and go there.
  Strings absent;
};

std::vector<WatchedFile> files_to_watch(const LibrariesSeen& libraries,
                                        const Strings& library_path);
bool is_unchanged(const WatchedFile& watched_file);

}  // namespace cleat
