// When a driver is in doubt, and for how long.
#pragma once

#include "guard/account.h"
#include "guard/clashes.h"
#include "guard/evidence.h"
#include "loader/loading/survey.h"

namespace cleat {

// The doubts that come of the plan, and so are not kept by themselves.
Doubts doubts_from_plan(const PlanEntry& entry, const LibraryClash& clash);

// Nothing if every device worked, or had an excuse.
std::optional<Failed> doubt_from_check(const DriverRecord& driver, const DriverResult& checked,
                                       const PlanEntry& entry, uint64_t now);

// An ending's doubt is spent when its trial starts. This is the one that takes its place, if the
// trial has shown the ending to be the driver's doing.
std::optional<Failed> renewal_of(const Doubt& doubt, const Outcome& outcome,
                                 const Withheld& withheld, uint64_t now);

// For how many seconds the outcome answers the doubt. Nothing if it does not.
std::optional<int64_t> answer_lifetime(const Doubt& doubt, const Outcome& outcome, bool strict);

}  // namespace cleat
