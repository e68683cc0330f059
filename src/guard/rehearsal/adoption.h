// The rehearsal's last stage: trying the GPU drivers that are installed, and that nothing
// registers.
//
// In a container, NVIDIA's library is often there without its .icd file. One child loads the
// registered drivers and then such a one. policy/adoption.h says which are tried, and what follows.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/plan.h"

namespace cleat {

// `loadable` are the numbers of the registered drivers that the plan loads, in order.
void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs, Plan& plan,
                        std::vector<size_t> loadable);

}  // namespace cleat
