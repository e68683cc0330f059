#include "discovery/host.h"

#include "os/conventions.h"
#include "os/modules.h"
#include "support/path.h"

namespace cleat {

Host inspect_host(const Settings& settings) {
  Host host{os::own_file(), {}, os::process_library_folders(), os::dlopen_is_wrapped()};
  if (!os::conventions.library_path_comes_first) {
    host.library_folders = settings.environment.library_path();
  }
  // Anyone can link a set-uid program into a folder of their own.
  if (built_as_shared_library || !settings.privileged) host.own_folder = folder_of(host.own_file);
  return host;
}

}  // namespace cleat
