// The drivers that the program will load only if it turns out to need them.
#include <algorithm>

#include "discovery/devices/choice.h"
#include "rehearsal/plan.h"

namespace cleat {
namespace {

// A driver that had no device is left to load: an empty list is never held against it.
void defer_unchosen(Plan& plan, const Inputs& inputs) {
  PlatformOrder order;
  for (auto& planned : plan.drivers) {
    if (planned.withheld) continue;
    if (needs_identity(inputs) && !is_identified(planned.result.platforms)) return;
    add_platforms(order, inputs.discovery.drivers[planned.candidate], planned.candidate,
                  planned.result.platforms);
  }
  choose_devices(order, inputs, inputs.selector);
  if (order.empty()) return;
  for (auto& planned : plan.drivers) {
    const auto& platforms = planned.result.platforms;
    if (planned.withheld || planned.deferred || device_count(platforms) == 0) continue;
    if (offered_devices(platforms) == 0) planned.deferred = cause::no_chosen_device{};
  }
}

}  // namespace

void defer_drivers(Plan& plan, const Inputs& inputs) {
  for (auto& planned : plan.drivers) {
    planned.deferred =
        fallback_for(inputs.rules, planned.request.library, planned.result.platforms);
  }
  if (!inputs.selector.empty()) defer_unchosen(plan, inputs);
}

}  // namespace cleat
