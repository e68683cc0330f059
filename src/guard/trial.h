// The trial of a driver that is in doubt: which children it takes, and what counts as a outcome.
#pragma once

#include "guard/child/program.h"
#include "guard/child/runner.h"
#include "guard/evidence.h"
#include "loader/loading/survey.h"

namespace cleat {

struct Suspect {
  size_t driver = 0;
  const PlanEntry& entry;
  const Doubts& doubts;
  std::vector<size_t> sequence{};  // the drivers that are to be loaded, in order, with this one
  std::vector<HostLibrary> clashing_libraries{};
  bool has_hung_lately = false;
};

Outcome try_driver(const Suspect& suspect, const Survey& survey, const Program& program,
                   ChildRunner& runner);

// One kernel on one device of a driver that the program has loaded. No repair can follow.
guard::DeviceTest try_device(const Suspect& suspect, size_t number, const std::string& name,
                             const Survey& survey, const Program& program, ChildRunner& runner);

// Adds what only a look at the program can tell about a death. `drivers` are the child's.
TrialChild examine_child(ChildReport report, size_t place, const std::vector<LoadRequest>& drivers,
                         const Program& program);

}  // namespace cleat
