// The build under test. By default it is this one; CLEAT_TEST_WINE, CLEAT_TEST_QEMU,
// CLEAT_TEST_NATIVE (32-bit x86, musl), CLEAT_TEST_PLAIN or CLEAT_TEST_SANITIZED names the folder
// of another build to drive instead.
#pragma once

#include "harness/process.h"

namespace harness {

struct Target {
  // A fake or client of the build.
  fs::path library(const std::string& name) const;
  fs::path program(const std::string& name) const;
  // As the programs under test write it.
  std::string spell(const fs::path& path) const;

  bool windows = false;
  bool is_32_bit_windows = false;
  bool sanitized = false;
  bool is_plain = false;  // built without the guard
  std::string library_suffix = ".so";
  std::string program_suffix;
  std::string list_separator = ":";
  fs::path source;
  fs::path build;
  fs::path programs;  // another build to take them from, if any
  fs::path loader;
  Strings launcher;
  Variables variables;
};

const Target& target();

// Empty if unset.
std::string own_variable(const char* name);

}  // namespace harness
