// What the program gets of a driver by the plan.
#pragma once

#include "guard/account.h"
#include "guard/policy/plan.h"
#include "loader/loading/survey.h"

namespace cleat {

// Sets each driver's forecast, request and decision. `lacks_hardware` says of each whether the
// machine, as it is now, has nothing for it.
void follow_plan(Survey& survey, const Plan& plan, const std::vector<bool>& lacks_hardware);

// The program has made a check: it is spared the drivers that failed it, if another passed.
void follow_own_check(Survey& survey, const Survey& checked, const Account& found);

}  // namespace cleat
