#include "loader/settings/host.h"

#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat {

namespace {

constinit const char* assumed_loader = nullptr;
constinit const char* const* assumed_program = nullptr;

// The program may have changed its folder since, which leaves the shell's PWD as it was.
std::string path_at_start(const std::string& path, const Environment& environment,
                          const Host& host) {
  std::string now = os::absolute(path, host.confinement).value_or(path);
  if (os::is_absolute(path) || os::stamp_of(now).exists()) return now;
  std::string earlier = path_in(environment.get("PWD"), path);
  return os::stamp_of(earlier).exists() ? earlier : now;
}

}  // namespace

Host inspect_host(const Settings& settings, os::Confinement confinement) {
  Host host{.own_file = os::own_file(confinement),
            .own_folder = {},
            .prefix = {},
            .library_folders = os::process_library_folders(),
            .dlopen_wrapped = os::dlopen_is_wrapped(),
            .program = os::program_file(confinement),
            .modules = os::loaded_modules(),
            .can_bind_deeply = os::can_bind_deeply(),
            .confinement = confinement};
  // Anyone can link a set-uid program into a folder of their own.
  if (host.own_file != host.program || !settings.privileged) {
    place_host(host, assumed_loader != nullptr ? assumed_loader : host.own_file);
  }
  return host;
}

std::string interpreter_line(const std::string& file) {
  const std::string head = os::File(file).read(0, 256);
  return head.starts_with("#!") ? head.substr(0, head.find('\n')) : "";
}

Strings program_paths(const Settings& settings, const Host& host) {
  Strings paths;
  for (const auto* path = assumed_program; path != nullptr && *path != nullptr; ++path) {
    paths.emplace_back(*path);
  }
  if (!paths.empty()) return paths;
  paths = {host.program};
  // The caller of a privileged program can start it under any name.
  const std::string started = settings.privileged ? std::string() : os::started_file();
  if (started.empty()) return paths;
  add_once(paths, path_at_start(started, settings.environment, host));
  // Under `#!/usr/bin/env`, only the arguments show the script.
  const std::string script = path_at_start(os::first_operand(), settings.environment, host);
  // Opening a device or a FIFO has effects.
  if (os::stamp_of(script).kind != os::FileKind::regular) return paths;
  const std::string line = interpreter_line(script);
  if (!line.empty() && contains(line, file_name(started))) add_once(paths, script);
  return paths;
}

void assume_place_of(const char* loader) { assumed_loader = loader; }

void assume_program(const char* const* paths) { assumed_program = paths; }

void place_host(Host& host, const std::string& loader) {
  // An RPATH may have led here by way of "." and "..", and `lib` may be a link.
  const std::string as_found = folder_of(loader);
  host.own_folder = os::real_path(as_found, host.confinement).value_or(as_found);
  for (const auto& folder : {host.own_folder, as_found}) {
    if (host.prefix.empty() && (file_name(folder) == "lib" || file_name(folder) == "lib64")) {
      host.prefix = folder_of(folder);
    }
  }
}

}  // namespace cleat
