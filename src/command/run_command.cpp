// `cleat run`: a program on Cleat, whichever loader it would have got.
//
// On Linux Cleat is preloaded, so the program's own libOpenCL.so.1 is never opened. On Windows,
// which cannot preload, Cleat's folder goes first on PATH. The options become variables, and
// obstacles.h warns where the program will keep its own loader, as a set-uid one does.
#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "base/escape.h"
#include "command/commands.h"
#include "command/obstacles.h"
#include "command/os/console.h"
#include "command/preload.h"
#include "loader/discovery/displaced_loader.h"
#include "loader/discovery/system_loader.h"
#include "loader/linker/diagnosis.h"
#include "loader/start_up.h"
#include "os/conventions.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

constexpr const char* cpp_runtime = "libstdc++.so.6";
constexpr int exit_cannot_start = 126;

// A driver's C++ runtime, with what that needs, if it has every version that `held` has and more.
Strings newer_runtime(std::string held, const Settings& settings, const Host& host) {
  Findings unused;
  Strings preloads;
  for (const auto& driver : discover(settings, host, unused).drivers) {
    if (driver.refusal) continue;
    Linker with_held(host.library_folders, {{held, cpp_runtime}});
    const Cause obstacle =
        predict_load_failure(driver.library, with_held, os::Confinement::none).cause;
    if (obstacle != Cause::held_by_process && obstacle != Cause::version_missing) continue;

    // Its own copy, or else the system's, which may be newer than the one that the program brings.
    std::string offered = find_in(own_folders(driver.library, os::Confinement::none), cpp_runtime);
    if (offered.empty()) offered = Linker({}).find(cpp_runtime);
    const Strings old_versions = read_binary(held, Detail::linking)->versions;
    const Strings versions = read_binary(offered, Detail::linking)->versions;
    const auto is_kept = [&](const std::string& version) { return contains(versions, version); };
    if (versions.size() > old_versions.size() &&
        std::all_of(old_versions.begin(), old_versions.end(), is_kept)) {
      preloads = files_to_preload(offered, os::Confinement::none);
      held = offered;
    }
  }
  return preloads;
}

std::string runtime_of(const ProgramModel& program, const Environment& environment) {
  if (program.failure) return {};
  for (const auto& dependency : program.closure) {
    if (dependency.name == cpp_runtime) return dependency.path;
  }
  return linker_for_new_process(environment, native_architecture())
      .find_for(program.closure.front(), cpp_runtime);
}

void preload_cleat(Environment& environment, const ProgramModel& program) {
  environment.set(run_variable, "1");
  Findings unused;
  Settings settings = read_settings(environment, false, unused);
  Host host = inspect_host(settings, os::Confinement::none);
  place_host(host, own_loader());
  host.library_folders = environment.library_path();
  host.program = program.executable;

  // The programs that it starts get its environment's drivers too.
  Strings prefixes = displaced_places(settings, host).prefixes;
  const std::string active = environment.get("CONDA_PREFIX");
  if (!file_name(active).empty() && os::stamp_of(path_in(active, "etc/OpenCL/vendors")).exists()) {
    prefixes.push_back(os::real_path(active));
  }
  if (settings.prefix.empty() && !prefixes.empty()) {
    settings.prefix = prefixes.front();
    environment.set("CLEAT_PREFIX", settings.prefix);
  }

  // The second has only the other name that programs dlopen, and needs the first.
  Strings files = {own_loader(), file_for_run("libOpenCL.so")};
  if (!os::stamp_of(files.back()).exists()) files.pop_back();
  const std::string held = runtime_of(program, environment);
  if (!held.empty()) append(files, newer_runtime(held, settings, host));
  preload(environment, files);

  // AddressSanitizer refuses to start behind a library that might replace malloc. Cleat does not.
  const std::string any_order = "verify_asan_link_order=0";
  if (!contains(environment.get("ASAN_OPTIONS"), any_order)) {
    environment.prepend("ASAN_OPTIONS", {any_order});
  }
}

void add_trace(Environment& environment, const Options& options) {
  const std::string layer =
      file_for_run(os::conventions.can_preload ? "libcleat-trace.so" : "cleat-trace.dll");
  if (!os::stamp_of(layer).exists()) {
    throw std::runtime_error(layer + ", which --trace needs, was not found; reinstall Cleat");
  }
  add_layer(environment, layer);
  environment.set("CLEAT_TRACE", options.trace.empty() ? "failures" : options.trace);
  if (options.trace_file) {
    const std::string file = os::absolute(*options.trace_file);
    // Not emptied: a job's ranks may each have been given the same one.
    const std::filesystem::path path(std::u8string(file.begin(), file.end()));
    if (os::stamp_of(file).kind != os::FileKind::special && !std::ofstream(path, std::ios::app)) {
      throw std::runtime_error(concat({file, " cannot be written: ", std::strerror(errno)}));
    }
    environment.set("CLEAT_TRACE_FILE", file);
  }
  if (os::is_privileged()) {
    warn("an elevated program ignores layers, so there will be no trace. Use an ordinary prompt.");
  }
}

}  // namespace

void warn(std::string_view text) {
  os::write_to_stderr(concat({"cleat: ", printable(text), "\n"}));
}

int run_program(const Strings& command, const Options& options) {
  Environment environment = Environment::of_this_process();
  if (options.devices) environment.set("CLEAT_DEVICES", *options.devices);
  if (options.drivers) environment.set("CLEAT_DRIVERS", *options.drivers);
  if (options.verbose) environment.set("CLEAT_LOG", "debug");
  const std::string loader = required_loader();
  const ProgramModel program = model_of(command.front(), environment);
  try {
    if (os::conventions.can_preload) {
      preload_cleat(environment, program);
    } else {
      environment.prepend(os::conventions.library_path_variable, {folder_of(loader)});
    }
    if (!options.trace.empty() || options.trace_file) add_trace(environment, options);
  } catch (const std::runtime_error& error) {
    warn(error.what());
    return exit_cannot_start;
  }
  for (const auto& obstacle : obstacles_to_cleat(program, environment)) warn(obstacle);

  const os::ProgramEnd end = os::run_in_place(command, environment.entries(), folder_of(loader));
  if (!end.error.empty()) warn(concat({command.front(), ": ", end.error}));
  return end.status;
}

}  // namespace cleat::cli
