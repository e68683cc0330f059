// What the program gets of a driver by the plan.
#pragma once

#include "guard/account.h"
#include "guard/evidence.h"
#include "loader/loading/survey.h"

namespace cleat {

// Sets each driver's forecast, request and decision. `lacks_hardware` says of each whether the
// machine, as it is now, has nothing for it.
void follow_plan(Survey& survey, const Plan& plan, const std::vector<bool>& lacks_hardware);

// Whether nothing but the plan keeps a driver out. Only the user's own choices can do that.
bool rests_on_plan_alone(const DriverRecord& driver, const Rules& rules);

// Whether the loaded drivers have shown that the next start should not go by the plan.
bool is_plan_outdated(const Survey& survey, PlanOrigin origin);

// The program has made a check: it is spared the drivers that failed it, if another passed.
void follow_own_check(Survey& survey, const Survey& checked, const Account& found);

}  // namespace cleat
