// Carrying out a Try: running a doubted driver in children that are as like the program as they can
// be.
//
// A child gets the program's descriptors, a few of its libraries, and the other drivers in the
// order in which the program will load them. Whichever of those ends the child by itself is left
// out, and the child is started again. So if libfoo's constructor aborts in the first child, the
// second runs the driver without libfoo, and only what happens there is held against the driver.
#pragma once

#include "guard/child/given_libraries.h"
#include "guard/child/runner.h"
#include "guard/policy/decide.h"
#include "loader/loading/survey.h"

namespace cleat {

// What all the attempts of one driver's trial have in common. Drivers go by their numbers in the
// survey.
struct Trial {
  const Survey& survey;
  const Program& program;
  GivenLibraries& libraries;  // which the attempts add to
  size_t driver = 0;
  std::vector<size_t> sequence{};  // the drivers that are to be loaded, in order, with this one
  std::vector<size_t> rivals{};    // as in the plan
};

GivenLibraries first_libraries_for(const Survey& survey, const Program& program, size_t driver);

// Carries out each Try that decide() gives, and adds its outcome to the facts. Returns the first
// step that is no Try.
NextStep run_trial(Facts& facts, const Trial& trial, ChildRunner& runner);

// Adds what only a look at the program can tell about a death. `drivers` are the child's.
TrialChild examine_child(ChildReport report, size_t place, const std::vector<LoadRequest>& drivers,
                         const Program& program);

}  // namespace cleat
