#include "loader/settings/host.h"

#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat {

Host inspect_host(const Settings& settings) {
  Host host{os::own_file(),
            {},
            {},
            os::process_library_folders(),
            os::dlopen_is_wrapped(),
            os::program_file(),
            os::loaded_modules(),
            os::can_bind_deeply()};
  // Anyone can link a set-uid program into a folder of their own.
  if (host.own_file != host.program || !settings.privileged) place_host(host, host.own_file);
  return host;
}

Strings program_paths(const Settings& settings, const Host& host) {
  Strings paths = {host.program};
  // The caller of a privileged program can start it under any name.
  const std::string started = settings.privileged ? std::string() : os::started_file();
  if (!started.empty()) add_once(paths, os::absolute(started));
  return paths;
}

void place_host(Host& host, const std::string& loader) {
  // An RPATH may have led here by way of "." and "..", and `lib` may be a link.
  const std::string as_found = folder_of(loader);
  host.own_folder = os::real_path(as_found);
  for (const auto& folder : {host.own_folder, as_found}) {
    if (host.prefix.empty() && (file_name(folder) == "lib" || file_name(folder) == "lib64")) {
      host.prefix = folder_of(folder);
    }
  }
}

}  // namespace cleat
