#include "guard/child/program.h"

#include <algorithm>

#include "guard/child/preloaded_tools.h"
#include "loader/dispatch/routes.h"
#include "os/path.h"

namespace cleat {
namespace {

// The child's environment has those of them that matter.
Strings preloaded_files(const Inputs& inputs) {
  Strings names = entries_in_preload_list(inputs.settings.environment.get("LD_PRELOAD"));
  for (auto& name : names) name = file_name(name);
  return names;
}

bool is_api_name(std::string_view name) {
  return name.size() > 2 && name.starts_with("cl") && name[2] >= 'A' && name[2] <= 'Z';
}

bool file_exports(const std::string& library, const std::string& name) {
  return std::ranges::count(read_binary(library, Detail::symbols)->exports, name, &Symbol::name) !=
         0;
}

}  // namespace

Program inspect_program(const Inputs& inputs) {
  const auto& modules = inputs.host.modules;
  const Strings preloaded = preloaded_files(inputs);
  Program program;
  for (const auto& module : modules) {
    const bool is_executable = &module == modules.data();
    if (module.range.holds(entry_point(0))) {
      // A child has the exports that this file has: a private copy has none.
      program.shares_loader = !os::exports(module, name_of[0]) || os::is_global(module);
      continue;
    }
    const bool is_global = is_executable || os::is_global(module);
    if (is_global) program.global_modules.push_back(module);
    if (is_executable || is_bare_name(module.path) || module.path.starts_with("/proc/") ||
        contains(preloaded, file_name(module.path))) {
      continue;
    }
    program.libraries.push_back({module, is_global});
  }
  program.has_compiler_built_in = os::exports(modules.front(), compiler_symbol) ||
                                  os::exports(modules.front(), thread_pool_symbol);
  return program;
}

bool missed_programs_symbol(const Program& program, const ChildReport& report, size_t driver,
                            const std::string& library) {
  const auto only_program_has = [&](const std::string& name) {
    bool has_it = false;
    for (const auto& module : program.global_modules) {
      if (!os::exports(module, name)) continue;
      if (contains(report.base_libraries, module.path)) return false;
      has_it = true;
    }
    return has_it && !is_api_name(name);  // Cleat itself looks for those
  };
  const DriverRun& run = report.drivers[driver];
  if (std::ranges::any_of(run.missed_symbols, only_program_has)) return true;

  // musl has no trace. A weak reference does not count: the driver must cope without its symbol.
  const auto is_missed = [&](const Symbol& import) {
    return import.version.empty() && only_program_has(import.name) &&
           std::ranges::none_of(run.libraries, [&](const std::string& own) {
             return file_exports(own, import.name);
           });
  };
  return std::ranges::any_of(read_binary(library, Detail::symbols)->imports, is_missed);
}

bool called_childs_export(const Program& program, const DriverRun& run) {
  const auto links_loader = [](const std::string& library) {
    return std::ranges::any_of(read_binary(library, Detail::linking)->needed, is_loader_name);
  };
  return run.called_loader && !program.shares_loader &&
         std::ranges::none_of(run.libraries, links_loader);
}

}  // namespace cleat
