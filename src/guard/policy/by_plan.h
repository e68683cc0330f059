// What follows from the plan, before any trial: the loader's first advice, and some doubts.
//
// The plan may be stale, so it keeps a driver out only where the user has asked for that, or where
// the machine as it is now agrees. rusticl is left unloaded if it had no device in the rehearsal
// and the machine has no GPU. A driver that died in the rehearsal is still to be loaded, with a
// doubt.
#pragma once

#include "guard/policy/doubt.h"
#include "guard/policy/plan.h"
#include "loader/loading/survey.h"

namespace cleat {

// Sets each driver's place in the order, forecast, request and decision. `lacks_hardware` says of
// each whether the machine has nothing for it. For `is_eager`, see modes.h.
void follow_plan(Survey& survey, const Plan& plan, const std::vector<bool>& lacks_hardware,
                 bool is_eager);

// As denial(), but nothing where the rehearsal has not learnt all that the rules go by.
Finding forecast_denial(const Rules& rules, const std::string& library,
                        const std::vector<PlatformInfo>& platforms);

// The program holds a library that has the name of one of the driver's. Nothing has died.
struct ClashSign {
  Finding note{};  // nothing if there is no such library
  bool is_compiler_or_pool = false;
};

// The cache does not keep these, since each start can find them again.
Doubts doubts_from_plan(const PlanEntry& entry, const ClashSign& clash);

}  // namespace cleat
