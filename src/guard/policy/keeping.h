// What the cache keeps of a rehearsal or a trial, and for how long.
//
// The cache may cost time, but never a device. So it keeps plans, doubts and passes, and no
// verdict. A driver that crashes is not remembered as bad. Its doubt stays, each start tries it
// again, and the first start after it has been mended gets it back.
#pragma once

#include "guard/policy/doubt.h"
#include "guard/policy/lifetimes.h"
#include "guard/policy/outcome.h"
#include "guard/policy/plan.h"
#include "loader/loading/survey.h"

namespace cleat {

// After a trial

// What the decision keeps from the program.
Withheld withheld_by(const Decision& decision);

// The doubt that the cache is to keep in this one's place, if any. An ending's doubt is spent, and
// goes on as a failure only if the trial has shown the ending to be the driver's doing. One
// program's failure is brought up to date with what is withheld now. `now` is by file_clock().
std::optional<Failed> renewal_of(const Doubt& doubt, const Outcome& outcome,
                                 const Withheld& withheld, uint64_t now);

// For how many seconds the outcome answers the doubt. Nothing if it does not.
std::optional<int64_t> pass_lifetime(const Doubt& doubt, const Outcome& outcome, bool is_strict);

// Plans

struct PlanLifetime {
  int64_t seconds = 0;      // in the login's folder
  bool is_lasting = false;  // it is also kept in the home, for later logins
};

PlanLifetime lifetime_of(const Plan& plan, const Inputs& inputs);

// A plan from the lasting folder may be months old. It is made again if it alone keeps a driver
// out, which only the user's own rules and terms can make it do. `survey` has the plan's decisions.
bool is_too_old_to_rely_on(const Survey& survey);

enum class Forget : uint8_t { nothing, lasting_plan, both_plans };

// Once the drivers have been loaded, and may have contradicted the plan.
Forget plans_to_forget(const Survey& survey, PlanOrigin origin, bool is_from_lasting_folder);

}  // namespace cleat
