#include "loading/admission.h"

namespace cleat {

Finding reason_to_withhold(const DriverPlan& planned, const Situation& situation) {
  if (planned.withheld) {
    // The driver that it lost to may be unable to load in this particular process.
    const bool void_clash = planned.ground == Ground::shared_name && !situation.rival_opened;
    if (!void_clash || situation.strict) return planned.withheld;
  }
  const bool skips_it = situation.skip_empty && planned.deferred.cause == Cause::cannot_have_device;
  if (planned.deferred && !situation.is_needed && !skips_it) return planned.deferred;
  if (planned.withheld) return {};
  if (!planned.rehearsed) {
    // Two builds of one library rarely share a process. The other loaders search one folder, and
    // never try; with no rehearsal to show that it works, neither does Cleat.
    if (!situation.namesake.empty()) return cause::superseded{situation.namesake};
    return situation.strict ? cause::not_rehearsed{} : Finding();
  }
  if (situation.skip_empty && !situation.is_needed && answered_without_device(planned.result)) {
    return cause::no_device_not_loaded{};
  }
  return {};
}

Round round_for(Cause reason) {
  if (reason == Cause::spare_fallback) return Round::fallbacks;
  const bool unlikely = reason == Cause::no_chosen_device ||
                        reason == Cause::no_device_not_loaded ||
                        reason == Cause::cannot_have_device;
  return unlikely ? Round::unlikely_drivers : Round::first;
}

}  // namespace cleat
