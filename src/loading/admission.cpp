#include "loading/admission.h"

namespace cleat {

Finding reason_to_withhold(const DriverPlan& planned, const Situation& situation) {
  const Cause cause = planned.withheld.cause;
  if (cause == Cause::denied || cause == Cause::no_device_not_loaded) return planned.withheld;
  // Two builds of one library rarely share a process. The other loaders search one folder, and
  // never try; with no rehearsal to show that it works, neither does Cleat.
  if (!planned.rehearsed && !situation.namesake.empty()) {
    return cause::superseded{situation.namesake};
  }
  if (planned.withheld) {
    // Its code is in the process already, so there is nothing left to keep out.
    if (situation.is_mapped) return {};
    // The driver that it lost to may be unable to load in this particular process.
    const bool lost = cause == Cause::clash || cause == Cause::superseded;
    return lost && !situation.rival_opened && !situation.strict ? Finding() : planned.withheld;
  }
  if (!situation.strict) return {};
  return planned.rehearsed ? planned.result.failure : cause::not_rehearsed{};
}

}  // namespace cleat
