// The commands of `cleat`. Each returns the exit status.
#pragma once

#include "command/program.h"

namespace cleat::cli {

inline constexpr int exit_good = 0;
inline constexpr int exit_bad = 1;
inline constexpr int exit_misuse = 2;

struct Options {
  bool json = false;
  bool verbose = false;
  bool devices_only = false;
  bool needs_all = false;
  std::string required;
  std::optional<std::string> devices;
  std::optional<std::string> drivers;
  std::string trace;  // "failures", "all" or empty
  std::optional<std::string> trace_file;
  std::string vendors;
  bool with_command = false;
  bool may_replace = false;
};

int show_report(const Options& options);
int show_which(const std::string& program, const Options& options);

int make_bundle(const std::string& folder, const Options& options);

int run_program(const Strings& command, const Options& options);

// `program` is what --for names, or empty.
int run_check(const std::string& program, const Options& options);
int show_devices_for(const std::string& program, const Options& options);
int prefer_devices(const std::string& term, const std::string& program, const Options& options);
int hide_devices(const std::string& term, const std::string& program, const Options& options);
int list_rules(const Options& options);
int remove_rule(size_t number);

// One line on standard error, escaped.
void warn(std::string_view text);

// The library that was installed with this command. Without one, the first is empty and the second
// throws.
std::string own_loader();
std::string required_loader();
// Where a file that only `cleat run` needs would be. On Linux that is in a folder of this name.
inline constexpr std::string_view run_folder = "cleat-run";
std::string file_for_run(std::string_view name);
// For advice on Windows: " and PATH" for the helper beside that library, or empty if it has none.
std::string and_its_helper();
// Loads it. Throws if it lacks the function.
void* function_of_loader(const char* name);

}  // namespace cleat::cli
