// Where the user's programs and the command keep files.
#pragma once

#include "guard/os/private_folder.h"
#include "loader/settings/environment.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {

// Empty if the home is missing or another user's, as under sudo: Cleat must make nothing there.
inline std::string cache_folder_in_home(const Environment& environment) {
  std::string caches = environment.get(os::conventions.cache_home_variable);
  if (!os::is_absolute(caches)) caches = path_in(environment.get("HOME"), ".cache");
  const bool is_own = os::is_absolute(caches) &&
                      os::is_own_folder(os::stamp_of(caches).exists() ? caches : folder_of(caches));
  return is_own ? path_in(caches, "cleat") : std::string();
}

}  // namespace cleat
