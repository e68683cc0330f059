#include "explain/report/packages.h"

#include <algorithm>

namespace cleat {
namespace {

// One text, since each pointer in a table would be a relocation at every start.
constexpr std::string_view package_table =
#define CLEAT_PACKAGE(systems, driver, modules, words, command) \
  systems "|" driver "|" modules "|" words "|" command "\n"
#include "vendors/packages.def"
#undef CLEAT_PACKAGE
    ;

struct Package {
  std::string words;
  std::string command{};
};

// A package of the host's does not reach a sandbox.
Strings names_of_system(const Environment& environment) {
  const std::string_view sandbox = sandbox_name(environment);
  return sandbox.empty() ? os::describe_system().distributions : Strings{lower(sandbox)};
}

// Empty if the running module has no version.
std::string series_of(const std::string& module) {
  const std::string version = os::module_version(module);
  return version.substr(0, version.find_first_not_of("0123456789"));
}

Package package_of(const KnownDriver& known, const os::Gpu& gpu, const Strings& system) {
  const std::string usual_words(known.install_hint);
  const auto is_this_system = [&](const std::string& name) { return contains(system, name); };
  for (const auto& line : split_list(package_table, '\n')) {
    const Strings row = split(line, '|');
    const std::string& modules = row[2];
    const std::string& words = row[3];
    std::string command = row[4];
    if (std::ranges::none_of(words_of(row[0]), is_this_system) ||
        !glob_matches(row[1], known.name) ||
        (!modules.empty() && !contains(words_of(modules), gpu.module))) {
      continue;
    }
    if (contains(command, "$SERIES")) {
      const std::string series = series_of(gpu.module);
      if (series.empty()) continue;
      command = replace_all(command, "$SERIES", series);
    }
    return {words.empty() ? usual_words : words, command};
  }
  return {usual_words};
}

Strings commands_of_installed(const os::Gpu& gpu, const Report& report, const Strings& system) {
  Strings commands;
  for (const auto& known : known_drivers()) {
    if (entry_of(known, report) != nullptr) {
      commands.push_back(package_of(known, gpu, system).command);
    }
  }
  std::erase(commands, "");
  return commands;
}

}  // namespace

InstallAdvice advice_for(const os::Gpu& gpu, const Report& report, const Environment& environment) {
  const Strings system = names_of_system(environment);
  const Strings done = commands_of_installed(gpu, report, system);
  InstallAdvice advice;
  Strings names;
  for (const auto& known : known_drivers()) {
    if (known.install_hint.empty() || !serves(known, gpu) || entry_of(known, report) != nullptr) {
      continue;
    }
    Package package = package_of(known, gpu, system);
    // The package of that name is installed already, in a release without this driver.
    if (contains(done, package.command)) package = {std::string(known.install_hint)};
    names.push_back(package.words);
    if (advice.command.empty()) advice = {.packaged = package.words, .command = package.command};
  }
  const std::string_view sandbox = sandbox_name(environment);
  if (!sandbox.empty() && !advice.command.empty()) {
    return {.drivers = concat({advice.packaged, " for use inside this ", sandbox,
                               ", from a terminal of the host"}),
            .command = advice.command};
  }
  advice.drivers = join(names, ", or ");
  if (names.size() == 1) advice.packaged.clear();
  if (!names.empty() && !sandbox.empty()) {
    advice.drivers += concat({" inside this ", sandbox,
                              " or its runtime, since a package on the host does not reach it"});
  }
  return advice;
}

std::string command_to_install_pocl(const Report& report, const Environment& environment) {
  const KnownDriver& pocl = *known_driver_for("libpocl.so");
  if (entry_of(pocl, report) != nullptr) return {};
  return package_of(pocl, {}, names_of_system(environment)).command;
}

bool is_packaged_for(const os::Gpu& gpu, const std::string& library,
                     const Environment& environment) {
  const KnownDriver* installed = known_driver_for(library);
  const KnownDriver* advised = driver_to_advise(gpu);
  if (installed == nullptr || advised == nullptr || !library.starts_with("/usr/lib")) return false;
  const Strings system = names_of_system(environment);
  const std::string command = package_of(*installed, gpu, system).command;
  return !command.empty() && command == package_of(*advised, gpu, system).command;
}

}  // namespace cleat
