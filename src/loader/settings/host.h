// What only the dynamic linker can tell about this process.
#pragma once

#include "base/text.h"
#include "loader/driver/load_request.h"
#include "loader/linker/library_names.h"
#include "loader/settings/settings.h"

namespace cleat {

struct Host {
  std::string own_file;
  std::string own_folder;   // empty if it cannot be trusted
  std::string prefix;       // the parent of that folder, if it is `lib` or `lib64`
  Strings library_folders;  // where libraries are sought, besides the system's folders
  bool dlopen_wrapped = false;
  std::string program{};
  std::vector<os::Module> modules{};
  bool can_bind_deeply = false;
  os::Confinement confinement = os::Confinement::none;
};

Host inspect_host(const Settings& settings, os::Confinement confinement);
// Sets the folder and the prefix, for a loader that is this file.
void place_host(Host& host, const std::string& loader);

// For the `cleat` command: start-up then finds what a loader in that place would. The text must
// last.
void assume_place_of(const char* loader);
// Likewise, the rules are then those for a program with these paths. The list ends in a null.
void assume_program(const char* const* paths);

// A script's first line, with its "#!". Empty for any other file.
std::string interpreter_line(const std::string& file);

// What program= is compared with: the executable, and the link or script that started it.
Strings program_paths(const Settings& settings, const Host& host);

inline LoadOptions load_options(const Settings& settings, const Host& host) {
  return {.strict = settings.strict,
          .assume_icd = settings.assume_icd,
          .library_path = host.library_folders,
          .confinement = host.confinement};
}

}  // namespace cleat
