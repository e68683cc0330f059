// What a program would get, judged by its files. Every command that speaks of a program asks here.
#pragma once

#include "loader/linker/linker.h"
#include "loader/settings/environment.h"

namespace cleat::cli {

struct ProgramModel {
  std::string named;       // absolute, if it was found. It may be a link or a script
  std::string executable;  // the compiled program behind that
  Finding failure{};       // if there is none
  std::string architecture{};
  std::vector<Dependency> closure{};
  bool is_linked = false;  // to a loader, which it need not open at run time
  std::string loader{};    // the executable itself, if one is built in. Empty if there is none
  bool is_cleat = false;
  std::string prefix{};  // of the environment whose drivers it gets, such as a conda one
};

// `name` is a path, or a name on PATH.
ProgramModel model_of(const std::string& name, const Environment& environment);

// Also one that a wheel has renamed, and a private copy of Cleat.
bool is_loader(const Dependency& dependency);

// Links are not followed.
std::string locate_program(const std::string& name, const Environment& environment);

}  // namespace cleat::cli
