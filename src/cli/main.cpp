#include <CLI/CLI.hpp>

#include <algorithm>

#include "build_config.h"
#include "cli/commands.h"
#include "os/console.h"

namespace {

int run(cleat::Strings arguments) {
  using namespace cleat::cli;
  CLI::App app("Says which OpenCL drivers work on this machine, and why the others do not.",
               "cleat");
  app.footer(
      "Exit status: 0 if a device is usable (for which: if nothing is lacking), 1 if not, 2 on "
      "misuse.");
  app.set_version_flag("--version", cleat::concat({"cleat ", cleat::build::version}));
  app.require_subcommand(0, 1);
  Options options;
  const auto add_options = [&](CLI::App* command) {
    command->add_flag("--json", options.json, "Print JSON");
    command->add_flag("-v,--verbose", options.verbose, "Print every detail");
    return command;
  };
  add_options(&app);
  const auto* check = add_options(
      app.add_subcommand("check", "Build and run a kernel on every device, and renew the cache"));
  const auto* devices = add_options(
      app.add_subcommand("devices", "List the devices, for CLEAT_DEVICES to choose from"));
  auto* which = add_options(app.add_subcommand(
      "which", "Say which OpenCL loader a program would get, without running it"));
  std::string program;
  which->add_option("PROGRAM", program, "A program or library: a path, or a name on PATH")
      ->required();

  std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_good : exit_misuse;
  }
  options.devices_only = devices->parsed();
  if (which->parsed()) return show_which(program, options);
  return check->parsed() ? run_check(options) : show_report(options);
}

}  // namespace

int main(int count, char** arguments) {
  try {
    return run(cleat::os::command_arguments(count, arguments));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cleat: %s\n", error.what());
    return cleat::cli::exit_bad;
  }
}
