// The rehearsal: finding an order, and repairs, with which the drivers load together.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/plan.h"

namespace cleat {

// If the runner turns out to be unavailable, what was established before that stands and the other
// drivers stay unrehearsed. A thorough rehearsal also tries alone every driver that has no device,
// and builds a kernel for each whose libraries are shadowed.
Plan rehearse(ChildRunner& runner, const Inputs& inputs, bool thorough = false);

// The rehearsal's last stage. If none of `loadable` has a GPU, tries each unregistered driver after
// them.
void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs, Plan& plan,
                        std::vector<size_t> loadable);

// With the repairs that have been found so far.
LoadRequest rehearsal_request(const Candidate& driver, const PlanEntry& entry);

}  // namespace cleat
