// Getting the plan, from the cache or by a rehearsal, and making the loader's advice follow it.
//
// Many programs may start at once with no plan, such as the ranks of a job. One of them takes the
// turn and rehearses. The others wait, and then find its plan in the cache.
#pragma once

#include "guard/state.h"

namespace cleat::guard {

// For a start-up, which may have to go on without a plan.
Interruption get_plan(Survey& survey, Cache& cache, const Endings& endings,
                      const DeviceSearch* search);

// Rehearses, whatever the cache holds, and keeps the plan there.
Interruption make_plan(Survey& survey, Cache& cache, ChildRunner& runner);

// These two are for the next start, once this one has loaded its drivers.
void forget_plan_if_wrong(const Survey& survey);
void ask_for_plan_if_empty(const Survey& survey);

}  // namespace cleat::guard
