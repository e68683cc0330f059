// The files that evidence rests on. If one changes, the evidence is stale.
#pragma once

#include "guard/child/runner.h"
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

struct PlanFiles {
  std::vector<WatchedFile> watched;
  Strings sought;   // the names of the drivers' libraries
  Strings on_path;  // what the program's search path has of them
};

class FileWatch {
 public:
  // Before the rehearsal, so that a change during it makes the plan stale.
  FileWatch(Strings drivers, const Host& host);
  // Called as the rehearsal begins. A driver that does not open leaves no libraries behind to see.
  void add_dependencies();
  // Called after the rehearsal, with the libraries that only the children saw.
  PlanFiles with(const LibrariesSeen& seen) const;
  Strings libraries_of(const std::string& driver, const LibrariesSeen& seen) const;

 private:
  bool has_changed(const os::FileStamp& stamp) const;

  const Host& host_;
  Strings drivers_;
  const uint64_t began_ = os::file_clock();
  std::map<std::string, os::FileStamp> stamps_;
  std::map<std::string, Strings> names_;  // by driver
  std::map<std::string, Strings> paths_;
};

Strings files_on_path(const Strings& names, const Strings& folders);
// As they are now, less those that do not exist.
std::vector<WatchedFile> watch_files(Strings paths);
bool is_unchanged(const WatchedFile& file);

}  // namespace cleat
