// A file that something in the cache rests on. If the file changes, that entry is stale.
#pragma once

#include "os/files.h"

namespace cleat {

struct WatchedFile {
  void fields(auto& each) { each(path, stamp, absent); }

  std::string path;
  os::FileStamp stamp;
  // For a folder: the libraries that it lacks and that would be taken from it. Other files may
  // come and go there.
  Strings absent{};
};

// As they are now, less those that do not exist.
std::vector<WatchedFile> watch_files(Strings paths);
bool is_unchanged(const WatchedFile& file);

}  // namespace cleat
