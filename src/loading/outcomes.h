// What came of loading, for the report.
#pragma once

#include "loading/load.h"

namespace cleat {

// Leaves alone a driver that died of these questions in its rehearsal.
void identify_if_safe(std::vector<PlatformInfo>& platforms, const DriverPlan& planned);

// A quick test, which spares most starts the making of a report that would warn of nothing.
bool went_smoothly(const Inputs& inputs, const Plan& plan, const Loaded& loaded);

// What became of each driver of the plan. Asking them for more may initialise their devices.
std::vector<DriverOutcome> outcomes_of(const Loaded& loaded, const Plan& plan, bool ask_drivers);

}  // namespace cleat
