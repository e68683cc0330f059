// `cleat which`: the loader that a program would get, from its files alone.
#include <algorithm>

#include "base/escape.h"
#include "command/commands.h"
#include "command/os/console.h"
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
  ProgramModel model;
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

std::string as_json(const Answer& answer) {
  Json json;
  json.object({}, [&] {
    json.literal("schema", "1");
    json.text("program", answer.model.executable);
    json.flag("linked", answer.model.is_linked);
    json.text("loader", answer.model.loader);
    json.flag("is_cleat", answer.model.is_cleat);
    json.texts("missing", answer.missing);
  });
  return json.take();
}

std::string how_to_give_it_cleat(const ProgramModel& program) {
  const bool is_renamed = !program.loader.empty() && !is_loader_name(file_name(program.loader));
  if (!os::conventions.can_preload) {
    return concat({"To give it Cleat, copy ", own_loader(), and_its_helper(),
                   is_renamed ? " into that folder, with the DLL under that file's name."
                              : " into its folder."});
  }
  // A bare preload would lose the drivers of its environment or its wheel.
  if (!program.prefix.empty() || is_renamed) {
    return "To give it Cleat, and keep its own drivers, use `cleat run`.";
  }
  return "To give it Cleat, use `cleat run`, or start it with LD_PRELOAD=" +
         shell_word(own_loader());
}

std::string as_text(const Answer& answer) {
  const auto loader =
      concat({answer.model.loader, answer.model.is_cleat ? " (Cleat)" : " (not Cleat)"});
  Strings lines;
  const bool is_built_in = answer.model.loader == answer.model.executable;
  if (!os::is_same_file(answer.model.named, answer.model.executable)) {
    lines.push_back(
        concat({answer.model.named, " is a script, which ", answer.model.executable, " runs."}));
  }
  if (is_built_in) {
    lines.push_back(concat({answer.model.executable, " has ",
                            answer.model.is_cleat ? "Cleat" : "another loader", " built in."}));
  } else if (!answer.model.is_linked) {
    lines.push_back(answer.model.executable + " does not link an OpenCL loader.");
    lines.push_back(answer.model.loader.empty()
                        ? "If it opens one at run time, it finds none."
                        : concat({"If it opens one at run time, it gets ", loader, "."}));
  } else if (answer.model.loader.empty()) {
    lines.push_back(concat({answer.model.executable, " needs ", os::conventions.loader_name,
                            ", which was not found."}));
  } else {
    lines.push_back(concat({answer.model.executable, " gets ", loader, "."}));
    lines.emplace_back(answer.missing.empty()
                           ? "That loader has every OpenCL symbol that the program needs."
                           : "That loader lacks these symbols:");
  }
  for (const auto& symbol : answer.missing) lines.push_back("  " + symbol);
  if (!answer.model.is_cleat && !is_built_in && !own_loader().empty()) {
    lines.push_back(how_to_give_it_cleat(answer.model));
  }
  std::string text;
  for (const auto& line : lines) text += printable(line) + '\n';
  return text;
}

}  // namespace

int show_which(const std::string& program, const Options& options) {
  Answer answer{model_of(program, Environment::of_this_process()), {}};
  const ProgramModel& model = answer.model;
  if (model.failure) {
    warn(model.failure.cause == Cause::not_a_library
             ? model.executable +
                   " is not a compiled program, and has no #! line. Name its interpreter, or the "
                   "library that uses OpenCL."
             : message_for(model.failure).reason);
    return exit_misuse;
  }
  if (!model.loader.empty()) answer.missing = lacking_symbols(model.closure, model.loader);
  os::Output().write(options.json ? as_json(answer) : as_text(answer));
  return !model.loader.empty() && answer.missing.empty() ? exit_good : exit_bad;
}

}  // namespace cleat::cli
