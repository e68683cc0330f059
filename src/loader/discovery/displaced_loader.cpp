#include "loader/discovery/displaced_loader.h"

#include "loader/dispatch/vetting.h"
#include "loader/linker/linker.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

// What the program and its libraries would have been given, had Cleat not been there already.
Strings displaced_loaders(const Environment& environment, const Host& host) {
  Linker linker(environment.library_path());
  Strings loaders;
  const auto add_those_of = [&](const std::string& file, Strings names) {
    Dependency requester;
    requester.path = file;
    requester.binary = *read_binary(file, Detail::linking);
    append(names, requester.binary.needed);
    for (const auto& name : names) {
      if (!names_any_loader(name)) continue;
      if (const auto found = linker.find_for(requester, name); !found.empty()) {
        add_once(loaders, found);
      }
    }
  };
  // The program may open one at run time, and its RPATH serves its libraries too.
  add_those_of(host.program, {std::string(os::conventions.loader_name)});
  for (const auto& module : host.modules) {
    if (is_bare_name(module.path) || is_loader_name(module.soname)) continue;
    add_those_of(module.path, {});
  }
  return loaders;
}

bool is_existing_folder(const std::string& path) {
  return os::stamp_of(path).kind == os::FileKind::folder;
}

}  // namespace

std::string displaced_driver(const Settings& settings, const Host& host) {
  if (!os::conventions.can_preload) return {};
  Strings files;
  if (settings.environment.get(run_variable) == "1" && !settings.privileged) {
    files = displaced_loaders(settings.environment, host);
  }
  Strings folders = host.library_folders;
  std::erase_if(folders, [&](const std::string& folder) {
    return os::is_same_file(folder, folder_of(host.own_file));
  });
  Linker linker(std::move(folders));
  for (const char* name : {"libOpenCL.so.1", "libOpenCL.so"}) files.push_back(linker.find(name));
  // The first that is not Cleat is the one that the program would have had.
  for (const auto& file : files) {
    if (file.empty() || os::is_same_file(file, host.own_file)) continue;
    return is_icd_loader(file) ? std::string() : os::path_to_load(file, host.confinement);
  }
  return {};
}

DisplacedPlaces displaced_places(const Settings& settings, const Host& host) {
  const Environment& environment = settings.environment;
  // Windows gives a program the loader that is beside it in any case.
  if (environment.get(run_variable) != "1" || settings.privileged || !os::conventions.can_preload) {
    return {};
  }
  DisplacedPlaces places;
  const auto add_prefix = [&](const std::string& prefix) {
    const std::string real = os::real_path(prefix, host.confinement).value_or(prefix);
    if (file_name(real).empty() || real == host.prefix || real == settings.prefix) return;
    if (is_existing_folder(path_in(real, "etc/OpenCL/vendors"))) add_once(places.prefixes, real);
  };
  for (const auto& loader : displaced_loaders(environment, host)) {
    Host usual;  // as it would be if Cleat lay where that loader does
    usual.confinement = host.confinement;
    place_host(usual, loader);
    const std::string bundle = path_in(usual.own_folder, "vendors");
    if (places.bundle.empty() && usual.own_folder != host.own_folder &&
        is_existing_folder(bundle)) {
      places.bundle = bundle;
    }
    add_prefix(usual.prefix);
  }
  add_prefix(folder_of(folder_of(host.program)));
  if (const std::string home = environment.get("PYOPENCL_HOME");
      !home.empty() && is_existing_folder(path_in(home, ".libs"))) {
    places.wheel = path_in(home, ".libs");
  }
  return places;
}

}  // namespace cleat
