// What can keep a program off Cleat in spite of `cleat run`.
#pragma once

#include "command/program.h"

namespace cleat::cli {

// A sentence for each. `environment` is the one that the program is about to get.
Strings obstacles_to_cleat(const ProgramModel& model, const Environment& environment);

}  // namespace cleat::cli
