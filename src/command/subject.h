// The program that --for names.
#pragma once

#include "command/program.h"

namespace cleat::cli {

struct Subject {
  explicit Subject(const std::string& name);
  // Where the Cleat is that it gets, by itself or under `cleat run`.
  std::string loader() const;

  std::string glob;  // empty for the programs that no rule names
  ProgramModel model;
  Strings paths;
};

// By Cleat, or by a rule that names it.
void warn_if_not_reached(const Subject& subject);

}  // namespace cleat::cli
