// `cleat run`: a program on Cleat, whichever loader it would have got.
#include <algorithm>

#include "cli/commands.h"
#include "discovery/system_loader.h"
#include "linker/diagnosis.h"
#include "messages/escape.h"
#include "os/console.h"
#include "os/conventions.h"
#include "os/path.h"
#include "os/process.h"
#include "start_up.h"

namespace cleat::cli {
namespace {

constexpr const char* cpp_runtime = "libstdc++.so.6";

// The environment, such as conda's, whose loader the program would have used.
std::string prefix_of(const std::string& program, const std::string& usual_loader,
                      const Environment& environment) {
  for (const auto& prefix : {folder_of(folder_of(usual_loader)), folder_of(folder_of(program)),
                             environment.get("CONDA_PREFIX")}) {
    if (!file_name(prefix).empty() &&
        os::stamp_of(path_in(prefix, "etc/OpenCL/vendors")).exists()) {
      return os::real_path(prefix);
    }
  }
  return {};
}

// A driver's C++ runtime, with what that needs, if it has every version that `held` has and more.
Strings newer_runtime(std::string held, const Environment& environment) {
  Findings unused;
  const Settings settings = read_settings(environment, false, unused);
  Host host = inspect_host(settings);
  place_host(host, own_loader());
  host.library_folders = environment.library_path();

  Strings preloads;
  for (const auto& driver : discover(settings, host, unused).drivers) {
    if (driver.refusal) continue;
    Linker with_held(host.library_folders, {{held, cpp_runtime}});
    const Cause obstacle = predict_load_failure(driver.library, with_held).cause;
    if (obstacle != Cause::held_by_process && obstacle != Cause::version_missing) continue;

    // Its own copy, or else the system's, which may be newer than the one that the program brings.
    std::string offered = find_in(own_folders(driver.library), cpp_runtime);
    if (offered.empty()) offered = Linker({}).find(cpp_runtime);
    const Strings old_versions = read_binary(held, Detail::linking)->versions;
    const Strings versions = read_binary(offered, Detail::linking)->versions;
    const auto is_kept = [&](const std::string& version) { return contains(versions, version); };
    if (versions.size() > old_versions.size() &&
        std::all_of(old_versions.begin(), old_versions.end(), is_kept)) {
      preloads = files_to_preload(offered);
      held = offered;
    }
  }
  return preloads;
}

// LD_PRELOAD has no way to quote a space, so such a file goes by name.
void preload(Environment& environment, Strings files) {
  for (auto& file : files) {
    if (!contains(file, " ")) continue;
    environment.prepend("LD_LIBRARY_PATH", {folder_of(file)});
    file = std::string(file_name(file));
  }
  environment.prepend("LD_PRELOAD", files);
}

void put_cleat_in(Environment& environment, const std::string& program) {
  Linker linker = linker_for_new_process(environment, native_architecture());
  const auto closure = linker.closure(os::real_path(program));
  const auto file_for = [&](const std::string& name) {
    for (const auto& dependency : closure) {
      if (dependency.name == name) return dependency.path;
    }
    return linker.find_for(closure.front(), name);
  };
  const std::string prefix =
      prefix_of(program, file_for(std::string(os::conventions.loader_name)), environment);
  if (!prefix.empty() && environment.get("CLEAT_PREFIX").empty()) {
    environment.set("CLEAT_PREFIX", prefix);
  }

  // The second has only the other name that programs dlopen, and needs the first.
  Strings files = {own_loader(), path_in(folder_of(own_loader()), "cleat-run/libOpenCL.so")};
  if (!os::stamp_of(files.back()).exists()) files.pop_back();
  const std::string held = file_for(cpp_runtime);
  if (!held.empty()) append(files, newer_runtime(held, environment));
  preload(environment, files);
}

}  // namespace

int run_program(const Strings& command, const Options& options) {
  Environment environment = Environment::of_this_process();
  if (options.devices) environment.set("CLEAT_DEVICES", *options.devices);
  if (options.drivers) environment.set("CLEAT_DRIVERS", *options.drivers);
  if (options.verbose) environment.set("CLEAT_LOG", "debug");
  const std::string loader = required_loader();
  if (os::conventions.library_path_comes_first) {
    put_cleat_in(environment, locate_program(command.front(), environment));
  } else {
    environment.prepend(os::conventions.library_path_variable, {folder_of(loader)});
  }

  const os::ProgramEnd end = os::run_in_place(command, environment.entries(), folder_of(loader));
  if (!end.error.empty()) {
    os::write_to_stderr(printable(concat({"cleat: ", command.front(), ": ", end.error})) + "\n");
  }
  return end.status;
}

}  // namespace cleat::cli
