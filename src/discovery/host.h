// What only the dynamic linker can tell about this process. Gathered before any lock is taken.
#pragma once

#include <string>

#include "settings/settings.h"
#include "support/text.h"

namespace cleat {

// False in the static library, which cannot be run as a program. Defined under loader/.
extern const bool built_as_shared_library;

struct Host {
  std::string own_file;
  std::string own_folder;  // empty if it cannot be trusted
  Strings library_folders;
  bool dlopen_wrapped = false;
};

Host inspect_host(const Settings& settings);

}  // namespace cleat
