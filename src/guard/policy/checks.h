// What follows from a check, which runs a kernel on every device.
//
// A check withholds nothing from other programs. If a GPU computes wrongly in one, that becomes a
// doubt for all of the user's programs, and each then lets a trial of its own decide.
#pragma once

#include "guard/policy/doubt.h"
#include "guard/policy/outcome.h"
#include "guard/policy/plan.h"
#include "loader/loading/survey.h"

namespace cleat {

// As why_void(), except that to be killed counts: the kernel may have used too much memory.
bool is_void_in_check(const TrialChild& child);

// Whether to run a driver's kernels again without the other drivers, to see if those are to blame.
bool is_worth_checking_alone(const DriverResult& checked);

// Nothing if every device worked, or had an excuse. `now` is by file_clock().
std::optional<Failed> doubt_from_check(const DriverRecord& driver, const PlanEntry& entry,
                                       const DriverResult& checked, uint64_t now);

// For a program that has itself made a check before its start-up. It is spared each driver of which
// no device worked, provided that some device of another did.
void follow_own_check(Survey& survey, const Survey& check, const Account& found);

}  // namespace cleat
