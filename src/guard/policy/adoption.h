// Whether to use a GPU driver that is installed, and that nothing registers.
//
// No other loader would use it, so it must cost the user nothing. It is tried only where no
// registered driver has a GPU, and adopted only if the registered ones keep all their devices
// beside it. NVIDIA's library in a container, beside PoCL, is adopted. One that makes PoCL crash is
// not.
#pragma once

#include "guard/child/report.h"
#include "guard/policy/plan.h"
#include "loader/discovery/inputs.h"

namespace cleat {

// The numbers of the unregistered drivers that get a child. `loadable` are those that the plan
// loads.
std::vector<size_t> drivers_to_try_adopting(const Inputs& inputs, const Plan& plan,
                                            const std::vector<size_t>& loadable);

struct Adoption {
  PlanEntry entry;
  bool joins_the_others = false;  // in the children of further unregistered drivers
};

// `report` is of a child that loaded the `earlier` drivers, and then this one.
Adoption judge_adoption(size_t driver, const ChildReport& report,
                        const std::vector<size_t>& earlier, const Inputs& inputs, const Plan& plan);

}  // namespace cleat
