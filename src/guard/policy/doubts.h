// When a driver is in doubt, and for how long.
#pragma once

#include "guard/account.h"
#include "guard/clashes.h"
#include "guard/policy/doubt.h"
#include "guard/policy/plan.h"
#include "loader/loading/survey.h"

namespace cleat {

// The doubts that come of the plan, and so are not kept by themselves.
Doubts doubts_from_plan(const PlanEntry& entry, const LibraryClash& clash);

// Nothing if every device worked, or had an excuse.
std::optional<Failed> doubt_from_check(const DriverRecord& driver, const DriverResult& checked,
                                       const PlanEntry& entry, uint64_t now);

}  // namespace cleat
