#include "command/obstacles.h"

#include <algorithm>
#include <filesystem>

#include "command/commands.h"
#include "loader/discovery/system_loader.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat::cli {
namespace {

bool changes_identity(const std::string& program) {
  using std::filesystem::perms;
  std::error_code error;
  const perms mode = std::filesystem::status(program, error).permissions();
  return !error && (mode & (perms::set_uid | perms::set_gid)) != perms::none;
}

// Such a tool usually opens the real loader by its path.
Strings tools_named_as_loaders(const Environment& environment) {
  Strings tools;
  for (const auto& [entry, library] : preloads_in(environment, native_architecture())) {
    if (!names_any_loader(library.soname) || is_cleat(library.path)) continue;
    const auto binary = read_binary(library.path, Detail::symbols);
    const auto is_api = [](const Symbol& symbol) { return symbol.name == "clGetPlatformIDs"; };
    if (std::any_of(binary->exports.begin(), binary->exports.end(), is_api)) tools.push_back(entry);
  }
  return tools;
}

}  // namespace

Strings obstacles_to_cleat(const ProgramModel& model, const Environment& environment) {
  if (model.failure) return {};
  const std::string& program = model.executable;
  Strings obstacles;
  if (is_other_architecture(model.closure.front().binary, native_architecture())) {
    obstacles.push_back(concat({program, " keeps its usual loader, since it is ",
                                model.architecture, " and this Cleat is ", native_architecture()}));
  } else if (model.loader == program && !model.is_cleat) {
    obstacles.push_back(program + " has an OpenCL loader built in, which Cleat cannot replace");
  }
  if (os::conventions.searches_program_folder_first) {
    const std::string beside = find_in({folder_of(program)}, os::conventions.loader_name);
    // The programs beside the system's are shells and the like, which only start others.
    const std::string usual = find_in(os::system_library_folders(), os::conventions.loader_name);
    if (!beside.empty() && !os::is_same_file(beside, usual) && !is_cleat(beside)) {
      obstacles.push_back(concat({program, " keeps ", beside, ", which is not Cleat. Windows ",
                                  "prefers the loader beside a program, so copy ", own_loader(),
                                  and_its_helper(), " there."}));
    }
    return obstacles;
  }
  if (changes_identity(program)) {
    obstacles.push_back(program +
                        " is set-uid or set-gid, so it keeps its usual loader if it changes user");
  }
  for (const auto& tool : tools_named_as_loaders(environment)) {
    obstacles.push_back(tool +
                        " in LD_PRELOAD has the loader's name, so it decides whether the "
                        "calls reach Cleat");
  }
  return obstacles;
}

}  // namespace cleat::cli
