// `cleat` and `cleat check`: thin clients of cleat.h.
#include <stdexcept>

#include "loader/api/api.h"

#include "base/escape.h"
#include "build_config.h"
#include "cleat/cleat.h"
#include "command/commands.h"
#include "command/os/console.h"
#include "command/subject.h"
#include "explain/report/inventory.h"
#include "loader/discovery/devices/selector.h"
#include "loader/settings/environment.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

// By path and not by linking, so that no search path can substitute another loader.
template <class Pointer>
Pointer fetch(const char* name) {
  const std::string path = required_loader();
  const os::Library library = os::open_library(path);
  if (library.handle == nullptr) throw std::runtime_error(library.error);
  const auto look_up = reinterpret_cast<Function<slot::clGetExtensionFunctionAddress>>(
      library.find("clGetExtensionFunctionAddress"));
  void* function = look_up != nullptr ? look_up(name) : nullptr;
  if (function == nullptr) throw std::runtime_error(path + " is another loader, not Cleat");
  if (void* greet = look_up(command_greeting)) reinterpret_cast<void (*)()>(greet)();
  return reinterpret_cast<Pointer>(function);
}

// A bundle has both in one folder. Its application has Cleat already, whatever the system has.
bool is_bundled() {
  return folder_of(own_loader()) == folder_of(os::own_file(os::Confinement::none));
}

template <class Query>
int print_answer(const Options& options, Query query) {
  const os::Output output;
  const Environment environment = Environment::of_this_process();
  const bool color = output.shows_color() && environment.get("NO_COLOR").empty() &&
                     environment.get("TERM") != "dumb";
  const cl_report_flags_cleat flags =
      CL_REPORT_NO_WARNINGS_CLEAT | (is_bundled() ? 0 : CL_REPORT_SYSTEM_LOADER_CLEAT) |
      (options.json ? CL_REPORT_JSON_CLEAT : 0) | (options.verbose ? CL_REPORT_VERBOSE_CLEAT : 0) |
      (color ? CL_REPORT_COLOR_CLEAT : 0) | (options.devices_only ? CL_REPORT_DEVICES_CLEAT : 0);
  cl_uint devices = 0;
  size_t size = 0;
  const cl_int code = query(flags, &devices, size, nullptr, &size);
  if (size == 0) throw std::runtime_error("the loader gave no report: error " + decimal(code));
  std::string text(size, '\0');
  query(flags, &devices, size, text.data(), nullptr);
  output.write(text.c_str());
  return devices > 0 ? exit_good : exit_bad;
}

void CL_CALLBACK show_progress(const char* message, void* /*user_data*/) {
  os::write_to_stderr(concat({"cleat: ", message, "...\n"}));
}

int check_requirements(const std::string& terms) {
  const auto count = fetch<clCountWorkingDevicesCLEAT_fn>("clCountWorkingDevicesCLEAT");
  int status = exit_good;
  for (const auto& term : parse_selector(terms, 0)) {
    cl_uint working = 0;
    const bool understood = count(term.text.c_str(), &working) != CL_INVALID_VALUE;
    if (working != 0) continue;
    os::write_to_stderr(concat(
        {"cleat: ", printable(term.text),
         understood ? " matches no device that works\n" : " is no term of CLEAT_DEVICES\n"}));
    status = std::max(status, understood ? exit_bad : exit_misuse);
  }
  return status;
}

// False if there is no such program.
bool check_drivers_of(const std::string& program) {
  const Subject subject(program);
  if (!os::stamp_of(subject.model.named).exists()) {
    warn(program + " was not found");
    return false;
  }
  warn_if_not_reached(subject);
  std::vector<const char*> paths;
  for (const auto& path : subject.paths) paths.push_back(path.c_str());
  paths.push_back(nullptr);
  fetch<CheckFor>(check_for_function)(subject.loader().c_str(), paths.data(), show_progress);
  return true;
}

}  // namespace

void* function_of_loader(const char* name) { return fetch<void*>(name); }

std::string required_loader() {
  std::string path = own_loader();
  if (!path.empty()) return path;
  throw std::runtime_error(
      concat({os::conventions.loader_name, " was not found beside this command; reinstall Cleat"}));
}

std::string and_its_helper() {
  const std::string helper = find_in({folder_of(own_loader())}, "cleat-helper.exe");
  return helper.empty() ? helper : " and " + helper;
}

std::string own_loader() {
  const std::string folder = folder_of(os::own_file(os::Confinement::none));
  const std::string libraries = os::real_path(path_in(folder, build::library_from_command));
  // A distribution gives the command a copy of its own, so that the system's may be any loader.
  for (const auto& place : {folder, path_in(libraries, run_folder), libraries}) {
    std::string path = path_in(place, os::conventions.loader_name);
    if (os::stamp_of(path).exists()) return path;
  }
  return {};
}

std::string file_for_run(std::string_view name) {
  const std::string folder = folder_of(own_loader());
  const bool is_beside = !os::conventions.can_preload || file_name(folder) == run_folder;
  return path_in(is_beside ? folder : path_in(folder, run_folder), name);
}

int show_report(const Options& options) {
  return print_answer(options, fetch<clGetLoaderReportCLEAT_fn>("clGetLoaderReportCLEAT"));
}

int run_check(const std::string& program, const Options& options) {
  if (!program.empty() && !check_drivers_of(program)) return exit_misuse;
  const auto check = fetch<clCheckRequiredDevicesCLEAT_fn>("clCheckRequiredDevicesCLEAT");
  const int status = print_answer(options, [&](cl_report_flags_cleat flags, cl_uint* devices,
                                               size_t size, void* value, size_t* size_ret) {
    return check(options.required.c_str(), flags | (options.needs_all ? report_needs_all : 0),
                 show_progress, nullptr, devices, size, value, size_ret);
  });
  return std::max(status, check_requirements(options.required));
}

}  // namespace cleat::cli
