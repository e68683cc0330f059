// The real drivers that `./dev test` installs.
#pragma once

#include "harness/machine.h"

namespace harness {

struct RealDriver {
  bool installed() const { return fs::exists(library); }

  std::string name;
  fs::path library;
  std::string platform;
  std::string source;  // how to get it
};

RealDriver pocl3();
RealDriver pocl7();
RealDriver clover();
RealDriver rusticl();
RealDriver oclgrind();
RealDriver intel_cpu();
RealDriver intel_gpu();

// A file of the distribution's, such as libtbb.so.12.
fs::path system_library(const std::string& name);
// Where `./dev` keeps what it takes from conda-forge.
fs::path conda_folder();

}  // namespace harness

// Registers the driver under its name, or ends the test as skipped.
#define INSTALL_REAL(machine, driver)                                                        \
  SKIP_UNLESS((driver).installed(), (driver).name + " is not installed: " + (driver).source) \
  (machine).register_library((driver).name, (driver).library)
