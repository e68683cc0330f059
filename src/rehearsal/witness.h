// The files that a plan rests on. If one changes, the plan is stale.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/files.h"

namespace cleat {

// For each driver's library, the files that children loaded for it. What they had before any
// driver is under the empty name.
using LibrariesSeen = std::map<std::string, Strings>;

struct Witness {
  void fields(auto& each) { each(path, stamp, absent); }

  std::string path;
  os::FileStamp stamp;
  // For a folder: the libraries that it lacks and that would be taken from it. Other files may
  // come and go there.
  Strings absent;
};

std::vector<Witness> gather_witnesses(const LibrariesSeen& libraries, const Strings& library_path);
bool still_holds(const Witness& witness);

}  // namespace cleat
