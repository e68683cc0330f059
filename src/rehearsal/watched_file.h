// The files that a plan rests on. If one changes, the plan is stale.
#pragma once

#include <string>
#include <vector>

#include "os/files.h"

namespace cleat {

struct NamedList {
  std::string name;
  Strings items;
};

// The list with this name, which is added if there is none.
Strings& list_named(std::vector<NamedList>& lists, const std::string& name);

// For each driver's library, the files that children loaded for it. What they had before any
// driver is under the empty name.
using LibrariesSeen = std::vector<NamedList>;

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
