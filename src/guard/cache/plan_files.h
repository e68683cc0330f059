// Which files a plan rests on.
//
// A plan must go stale when a driver would get other libraries than it did in the rehearsal. So it
// watches each driver, each library that a driver loaded, and each place where a library could
// appear and be taken instead. Say Intel's driver took the system's libtbb.so.12. The plan then
// watches that file, notes that the driver's own folder lacks the name, and notes that the
// program's search path has no such file.
#pragma once

#include "guard/child/runner.h"
#include "guard/os/watched_file.h"

namespace cleat {

struct PlanFiles {
  std::vector<WatchedFile> watched;
  Strings sought;   // the names of the drivers' libraries
  Strings on_path;  // what the program's search path has of them
};

class FileWatch {
 public:
  // Before the rehearsal, so that a change during it makes the plan stale.
  FileWatch(Strings drivers, const Host& host);
  // Called as the rehearsal begins, and does nothing the second time. It reads what each driver
  // needs from its file, since one that does not open leaves no libraries behind to see.
  void add_dependencies();
  // Called after the rehearsal, with the libraries that only the children saw.
  PlanFiles files_with(const LibrariesSeen& seen) const;
  Strings libraries_of(const std::string& driver, const LibrariesSeen& seen) const;

 private:
  using Stamps = std::map<std::string, os::FileStamp>;  // by path
  using ByDriver = std::map<std::string, Strings>;

  bool has_changed(const os::FileStamp& stamp) const;
  bool is_settled(const os::FileStamp& stamp) const {
    return stamp.exists() && !has_changed(stamp);
  }
  void watch(const std::string& path, Stamps& stamps) const;
  void add_loaded(const ByDriver& loaded, bool in_kernel, Stamps& stamps, ByDriver& names) const;
  WatchedFile watch_own_folder(const std::string& folder, Strings sought, Stamps& stamps) const;

  const Host& host_;
  Strings drivers_;
  const uint64_t began_ = os::file_clock();
  bool has_dependencies_ = false;
  Stamps stamps_;
  ByDriver names_;  // of the libraries that each needs
  ByDriver paths_;
};

Strings files_on_path(const Strings& names, const Strings& folders);

}  // namespace cleat
