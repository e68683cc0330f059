// What to install on this system, by vendors/packages.def.
#pragma once

#include "explain/report/gpus.h"

namespace cleat {

struct InstallAdvice {
  std::string drivers{};   // in words. Empty if none that is missing would help
  std::string packaged{};  // the one that the command installs, if there are several
  std::string command{};   // empty if no package is known
};

// The drivers that would serve the GPU, other than those that are installed.
InstallAdvice advice_for(const os::Gpu& gpu, const Report& report, const Environment& environment);
// Empty if it is installed, or no package is known.
std::string command_to_install_pocl(const Report& report, const Environment& environment);
// Whether the installed library comes from the very package that this system has for the GPU, and
// so is of a release that still serves it.
bool is_packaged_for(const os::Gpu& gpu, const std::string& library,
                     const Environment& environment);

}  // namespace cleat
