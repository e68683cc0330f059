// The commands of `cleat`. Each returns the exit status.
#pragma once

#include <string>

namespace cleat::cli {

inline constexpr int exit_good = 0;
inline constexpr int exit_bad = 1;
inline constexpr int exit_misuse = 2;

struct Options {
  bool json = false;
  bool verbose = false;
  bool devices_only = false;
};

int show_report(const Options& options);
int run_check(const Options& options);
int show_which(const std::string& program, const Options& options);

// The library that was installed with this command, or empty.
std::string own_loader();

}  // namespace cleat::cli
