#include <CLI/CLI.hpp>

#include <algorithm>

#include "build_config.h"
#include "command/commands.h"
#include "command/os/console.h"

namespace {

// Everything from the program's name on is the program's, whatever it looks like.
cleat::Strings take_command(cleat::Strings& arguments) {
  const auto is_option = [](const std::string& word) {
    return word.starts_with('-') && word != "--";
  };
  auto at = std::find_if_not(arguments.begin(), arguments.end(), is_option);
  if (at == arguments.end() || *at != "run") return {};
  for (++at; at != arguments.end() && is_option(*at); ++at) {
    const bool takes_value = cleat::contains({"--devices", "--drivers", "--trace-file"}, *at);
    if (takes_value && at + 1 != arguments.end()) ++at;
  }
  cleat::Strings command(at != arguments.end() && *at == "--" ? at + 1 : at, arguments.end());
  arguments.erase(at, arguments.end());
  return command;
}

void add_for_option(CLI::App* command, std::string& program, const std::string& forms) {
  command->add_option("--for", program, "For this program alone: " + forms)
      ->type_name("PROGRAM")
      ->check([](const std::string& name) { return name.empty() ? "name a program" : ""; });
}

int run(cleat::Strings arguments) {
  using namespace cleat::cli;
  CLI::App app("Says which OpenCL drivers work on this machine, and why the others do not.",
               "cleat");
  app.set_version_flag("--version", cleat::concat({"cleat ", cleat::build::version}));
  app.require_subcommand(0, 1);
  Options options;
  const auto add_options = [&](CLI::App* command) {
    command->add_flag("--json", options.json, "Print JSON");
    command->add_flag("-v,--verbose", options.verbose, "Print every detail");
    return command;
  };
  add_options(&app);
  auto* check = add_options(
      app.add_subcommand("check", "Build and run a kernel on every device, and renew the cache"));
  check
      ->add_option("--require", options.required,
                   "Fail unless each of these terms of CLEAT_DEVICES matches a device that works")
      ->type_name("TERMS");
  check->add_flag("--all", options.needs_all,
                  "Fail if any driver or device has a fault, or a rule or setting cannot be read");
  auto* run = app.add_subcommand("run", "Run PROGRAM [ARGS] on Cleat, and pass its exit status on");
  run->add_option("--devices", options.devices, "Set CLEAT_DEVICES")->type_name("LIST");
  run->add_flag("--trace{failures}", options.trace,
                "Print each OpenCL call that fails, or with --trace=all every call")
      ->check(CLI::IsMember({"failures", "all"}));
  run->add_option("--trace-file", options.trace_file, "Trace, and append the lines to this file")
      ->type_name("PATH");
  run->add_option("--drivers", options.drivers, "Set CLEAT_DRIVERS")->type_name("LIST");
  run->add_flag("-v,--verbose", options.verbose, "Have the program print Cleat's whole report");
  auto* devices = add_options(
      app.add_subcommand("devices", "List the devices, for CLEAT_DEVICES to choose from"));
  auto* which = add_options(app.add_subcommand(
      "which", "Say which OpenCL loader a program would get, without running it"));
  std::string program;
  which->add_option("PROGRAM", program, "A program or library: a path, or a name on PATH")
      ->required();
  auto* prefer = add_options(app.add_subcommand("prefer", "List some devices first from now on"));
  auto* hide = add_options(app.add_subcommand("hide", "Hide some devices from now on"));
  std::string term;
  for (auto* choice : {prefer, hide}) {
    choice->add_option("TERM", term, "As in CLEAT_DEVICES: an index, type, name, UUID or address")
        ->required();
  }
  for (auto* choice : {prefer, hide, devices}) {
    add_for_option(choice, program, "a name, a path or a glob");
  }
  add_for_option(check, program, "a name or a path");  // it reads the program's file
  auto* rules = add_options(app.add_subcommand("rules", "List the rules, or remove one of yours"));
  size_t rule_number = 0;
  const auto* remove =
      rules->add_option("--remove", rule_number, "Remove the rule that is listed with this number")
          ->type_name("N");
  auto* bundle = app.add_subcommand("bundle", "Put Cleat into an application's folder");
  std::string folder;
  bundle
      ->add_option("DIR", folder,
                   "The folder. Each program there that would not use the copy is named")
      ->required();
  bundle
      ->add_option("--vendors", options.vendors,
                   "Also ship this folder of drivers, rules and settings")
      ->type_name("FOLDER");
  bundle->add_flag("--command", options.with_command,
                   "Also ship this command, for your users' reports");
  bundle->add_flag(
      "--replace", options.may_replace,
      "Overwrite files that are not Cleat's, and put Cleat in place of any loader in a subfolder");

  // Only for the usage: take_command() removes both before the rest is parsed.
  run->add_option("PROGRAM", "A path, or a name on PATH");
  run->add_option("ARGS", "Its arguments")->expected(0, -1);

  const auto set_exit_status = [](CLI::App* command, const std::string& meaning) {
    command->footer("Exit status: " + meaning + ", and 2 on misuse.");
  };
  for (auto* listing : {&app, devices}) {
    set_exit_status(listing, "0 if a device is usable, 1 if not");
  }
  set_exit_status(check, "0 if a device works and the options' demands are met, 1 if not");
  set_exit_status(run,
                  "the program's own, 127 if it is not found, 126 if it cannot start on Cleat");
  set_exit_status(which, "0 if it gets a loader with all that it needs, 1 if not");
  for (auto* choice : {prefer, hide}) {
    set_exit_status(choice, "0 if the rule is in your file, 1 if it is refused");
  }
  set_exit_status(rules, "0 on success, 1 if your rules cannot be changed");
  set_exit_status(bundle, "0 if Cleat is in the folder, 1 if not");

  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  const cleat::Strings command = take_command(arguments);
  std::reverse(arguments.begin(), arguments.end());  // as CLI11 takes them
  try {
    app.parse(arguments);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? exit_good : exit_misuse;
  }
  if (run->parsed()) {
    if (!command.empty()) return run_program(command, options);
    std::fputs("cleat run: name a program to run\n", stderr);
    return exit_misuse;
  }
  if (bundle->parsed()) return make_bundle(folder, options);
  if (prefer->parsed()) return prefer_devices(term, program, options);
  if (hide->parsed()) return hide_devices(term, program, options);
  if (rules->parsed()) return remove->empty() ? list_rules(options) : remove_rule(rule_number);
  if (devices->parsed() && !program.empty()) return show_devices_for(program, options);
  options.devices_only = devices->parsed();
  if (which->parsed()) return show_which(program, options);
  return check->parsed() ? run_check(program, options) : show_report(options);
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
