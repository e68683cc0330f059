#include "loading/admission.h"

namespace cleat {

Finding reason_to_withhold(const DriverPlan& planned, const Situation& situation) {
  if (planned.withheld) {
    // The driver that it lost to may be unable to load in this particular process.
    const bool void_clash = planned.ground == Ground::shared_name && !situation.rival_opened;
    return void_clash && !situation.strict ? Finding() : planned.withheld;
  }
  if (!planned.rehearsed) {
    // Two builds of one library rarely share a process. The other loaders search one folder, and
    // never try; with no rehearsal to show that it works, neither does Cleat.
    if (!situation.namesake.empty()) return cause::superseded{situation.namesake};
    return situation.strict ? cause::not_rehearsed{} : Finding();
  }
  // One that did not even open was never asked, and may open in the application.
  const Cause failure = planned.result.failure.cause;
  const bool asked =
      failure == Cause::none || failure == Cause::no_platform || failure == Cause::driver_error;
  if (situation.skip_empty && asked && device_count(planned.result.platforms) == 0) {
    return cause::no_device_not_loaded{};
  }
  return {};
}

}  // namespace cleat
