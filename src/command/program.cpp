#include "command/program.h"

#include <algorithm>

#include "loader/discovery/system_loader.h"
#include "loader/dispatch/vetting.h"
#include "loader/settings/host.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

std::string behind_scripts(std::string program, const Environment& environment) {
  for (int depth = 0; depth < 4; ++depth) {
    const std::string line = interpreter_line(program);
    if (line.empty()) break;
    Strings words = split_list(replace_all(trim(line.substr(2)), "\t", " "), ' ');
    std::erase_if(words, [](const std::string& word) {
      return file_name(word) == "env" || word.starts_with('-') || contains(word, "=");
    });
    if (words.empty()) break;
    program = locate_program(words.front(), environment);
  }
  return os::real_path(program);  // where its $ORIGIN is
}

// Every loader asks its drivers for this function, and no ordinary program does.
bool has_loader_built_in(const std::string& program) {
  constexpr uint64_t most_read = uint64_t{32} << 20;
  const os::File file(program);
  const std::string bytes = file.read(0, static_cast<size_t>(std::min(file.size(), most_read)));
  return contains(bytes, "clIcdGetPlatformIDsKHR") && names_registrations(program);
}

// Another loader that is preloaded takes the calls that were meant for a renamed one too.
std::string loader_of(const ProgramModel& program, Linker& linker) {
  const std::string name(os::conventions.loader_name);
  const auto linked = std::find_if(program.closure.begin() + 1, program.closure.end(), is_loader);
  if (linked == program.closure.end()) {
    return has_loader_built_in(program.executable) ? program.executable
                                                   : linker.find_for(program.closure.front(), name);
  }
  const os::Module* preloaded = linker.loaded_as(name);
  const bool is_private = !names_any_loader(linked->name);
  return preloaded != nullptr && !is_private && !linked->path.empty() ? preloaded->path
                                                                      : linked->path;
}

}  // namespace

bool is_loader(const Dependency& dependency) {
  return names_any_loader(dependency.name) ||
         (contains(lower(dependency.name), "opencl-") && is_cleat(dependency.path));
}

std::string locate_program(const std::string& name, const Environment& environment) {
  Strings folders = {"."};
  if (is_bare_name(name)) {
    folders = split_list(environment.get("PATH"), os::conventions.list_separator);
    folders.emplace_back(".");
  }
  std::string found = os::is_absolute(name) ? name : find_in(folders, name);
  if (found.empty()) found = find_in(folders, name + ".exe");
  return found.empty() ? name : os::absolute(found);
}

ProgramModel model_of(const std::string& name, const Environment& environment) {
  const std::string named = locate_program(name, environment);
  ProgramModel program{named, behind_scripts(named, environment)};
  const auto binary = read_binary(program.executable, Detail::linking);
  program.failure = binary.failure();
  if (!binary) return program;
  program.architecture = binary->architecture;
  Linker linker = linker_for_new_process(environment, program.architecture);
  program.closure = linker.closure(program.executable);
  program.loader = loader_of(program, linker);
  program.is_linked = program.loader == program.executable ||
                      std::any_of(program.closure.begin() + 1, program.closure.end(), is_loader);
  program.is_cleat = !program.loader.empty() && is_cleat(program.loader);
  Host place;
  if (!program.loader.empty()) place_host(place, program.loader);
  if (!file_name(place.prefix).empty() &&
      os::stamp_of(path_in(place.prefix, "etc/OpenCL/vendors")).exists()) {
    program.prefix = place.prefix;
  }
  return program;
}

}  // namespace cleat::cli
