// A model of the dynamic linker: which files a library would be given, without loading any.
//
// The real linker says only that a load has failed, and cannot be asked what it would do. So this
// repeats its search: what the process has already, the RPATH, LD_LIBRARY_PATH, the RUNPATH, and
// the system's cache and folders. If a driver needs libtbb.so.12 and its RUNPATH has one, the model
// shows that a copy on LD_LIBRARY_PATH would win. Diagnoses and repairs start from that.
#pragma once

#include "base/text.h"
#include "loader/linker/binary.h"
#include "os/modules.h"

namespace cleat {

struct Dependency {
  std::string name;
  std::string path;  // empty if it was not found
  std::string needed_by;
  bool in_process = false;  // taken because the process already has that name
  Binary binary;
  std::string unsuitable{};  // a file of that name that was passed over
};

class Linker {
 public:
  // `loaded` is what the process already has; leave it empty to model a fresh process.
  explicit Linker(Strings library_path, std::vector<os::Module> loaded = {},
                  std::string architecture = native_architecture());

  // The file for a bare name, or empty. A file for another architecture, or one that cannot be
  // read, is passed over, and the first such is noted in `unsuitable`. A damaged one is taken.
  std::string find(const std::string& name, const Strings& rpath = {}, const Strings& runpath = {},
                   std::string* unsuitable = nullptr);
  // As find(), for a name that the library `requester` opens at run time.
  std::string find_for(const Dependency& requester, const std::string& name,
                       std::string* unsuitable = nullptr);
  // Whether a glibc-hwcaps folder has the name. Only the real linker knows which of those it takes.
  bool has_processor_variant(const std::string& name);
  const os::Module* loaded_as(const std::string& name) const;

  // `path` itself, then everything that it needs, breadth first.
  std::vector<Dependency> closure(const std::string& path);

 private:
  Dependency dependency_of(const std::string& file, const std::string& name, const Strings& rpath,
                           const Strings& runpath);
  Strings system_files(const std::string& name);
  std::string first_suitable(const Strings& files, std::string* unsuitable) const;

  Strings library_path_;
  std::vector<os::Module> loaded_;
  std::string architecture_;
  std::optional<std::string> cache_;
  std::optional<Strings> variant_folders_;
};

bool is_same_library_name(std::string_view one, std::string_view other);

// A library's folder and its RPATH or RUNPATH, less the system's folders.
Strings own_folders(const std::string& library, os::Confinement confinement);
// The file called `name` in the first of `folders` that has one, or empty.
std::string find_in(const Strings& folders, std::string_view name);

}  // namespace cleat
