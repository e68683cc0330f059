// `cleat which`: the loader that a program would get, from its files alone.
#include <algorithm>

#include "base/escape.h"
#include "explain/cli/commands.h"
#include "explain/cli/os/console.h"
#include "explain/messages/json.h"
#include "explain/messages/wording.h"
#include "loader/discovery/system_loader.h"
#include "loader/settings/environment.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat::cli {
namespace {

struct Answer {
  std::string program;
  bool linked = false;
  std::string loader;  // empty if there is none
  bool is_cleat = false;
  Strings missing;
};

bool is_opencl_import(const Symbol& symbol) {
  if (!symbol.library.empty()) return names_any_loader(symbol.library);
  return glob_matches("cl?*", symbol.name) && symbol.name[2] >= 'A' && symbol.name[2] <= 'Z';
}

Strings lacking_symbols(const std::vector<Dependency>& closure, const std::string& loader) {
  const auto offered = read_binary(loader, Detail::symbols);
  Strings missing;
  for (const auto& user : closure) {
    if (std::none_of(user.binary.needed.begin(), user.binary.needed.end(), names_any_loader)) {
      continue;
    }
    const auto binary = read_binary(user.path, Detail::symbols);
    for (const auto& wanted : binary->imports) {
      const auto serves = [&](const Symbol& symbol) {
        return symbol.name == wanted.name && (wanted.version.empty() || offered->versions.empty() ||
                                              symbol.version == wanted.version);
      };
      if (!is_opencl_import(wanted) ||
          std::any_of(offered->exports.begin(), offered->exports.end(), serves)) {
        continue;
      }
      missing.push_back(wanted.version.empty() ? wanted.name
                                               : concat({wanted.name, "@", wanted.version}));
    }
  }
  sort_unique(missing);
  return missing;
}

Answer examine_program(const std::string& program, const std::string& architecture,
                       const Environment& environment) {
  Linker linker = linker_for_new_process(environment, architecture);
  const auto closure = linker.closure(program);
  const auto loader =
      std::find_if(closure.begin() + 1, closure.end(),
                   [](const Dependency& dependency) { return names_any_loader(dependency.name); });
  Answer answer{program, loader != closure.end(), {}, false, {}};
  answer.loader = answer.linked
                      ? loader->path
                      : linker.find_for(closure.front(), std::string(os::conventions.loader_name));
  if (answer.loader.empty()) return answer;
  // A preloaded loader takes the calls that were meant for a renamed one too.
  if (const auto* preloaded = linker.loaded_as(std::string(os::conventions.loader_name))) {
    answer.loader = preloaded->path;
  }
  answer.is_cleat = is_cleat(answer.loader);
  answer.missing = lacking_symbols(closure, answer.loader);
  return answer;
}

std::string as_json(const Answer& answer) {
  Json json;
  json.object({}, [&] {
    json.literal("schema", "1");
    json.text("program", answer.program);
    json.flag("linked", answer.linked);
    json.text("loader", answer.loader);
    json.flag("is_cleat", answer.is_cleat);
    json.texts("missing", answer.missing);
  });
  return json.take();
}

std::string as_text(const Answer& answer) {
  const auto loader = concat({answer.loader, answer.is_cleat ? " (Cleat)" : " (not Cleat)"});
  Strings lines;
  if (!answer.linked) {
    lines.push_back(answer.program + " does not link an OpenCL loader.");
    lines.push_back(answer.loader.empty()
                        ? "If it opens one at run time, it finds none."
                        : concat({"If it opens one at run time, it gets ", loader, "."}));
  } else if (answer.loader.empty()) {
    lines.push_back(
        concat({answer.program, " needs ", os::conventions.loader_name, ", which was not found."}));
  } else {
    lines.push_back(concat({answer.program, " gets ", loader, "."}));
    lines.emplace_back(answer.missing.empty()
                           ? "That loader has every OpenCL symbol that the program needs."
                           : "That loader lacks these symbols:");
  }
  for (const auto& symbol : answer.missing) lines.push_back("  " + symbol);
  const std::string own = own_loader();
  if (!answer.is_cleat && !own.empty()) {
    const bool is_renamed = !answer.loader.empty() && !is_loader_name(file_name(answer.loader));
    lines.push_back(os::conventions.library_path_comes_first
                        ? concat({"To give it Cleat, use `cleat run`, or start it with LD_PRELOAD=",
                                  shell_word(own)})
                        : concat({"To give it Cleat, copy ", own,
                                  is_renamed ? " over that file." : " into its folder."}));
  }
  std::string text;
  for (const auto& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace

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

int show_which(const std::string& program, const Options& options) {
  const Environment environment = Environment::of_this_process();
  const std::string path =
      os::real_path(locate_program(program, environment));  // where its $ORIGIN is
  const auto binary = read_binary(path, Detail::linking);
  if (!binary) {
    const bool script = binary.failure().cause == Cause::not_a_library;
    const auto reason = script ? path +
                                     " is not a compiled program. For a script, name its "
                                     "interpreter or the library that uses OpenCL."
                               : message_for(binary.failure()).reason;
    os::write_to_stderr(concat({"cleat: ", printable(reason), "\n"}));
    return exit_misuse;
  }
  const Answer answer = examine_program(path, binary->architecture, environment);
  os::Output().write(options.json ? as_json(answer) : as_text(answer));
  return !answer.loader.empty() && answer.missing.empty() ? exit_good : exit_bad;
}

}  // namespace cleat::cli
