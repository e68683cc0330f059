// The drivers that the program will load only if it turns out to need them.
#include <algorithm>

#include "discovery/devices/choice.h"
#include "discovery/known_drivers.h"
#include "os/conventions.h"
#include "rehearsal/plan.h"

namespace cleat {
namespace {

// This leaves alone a driver that had no device: an empty list by itself is never held against it.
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

// The second sign, which does not rest on the plan. `gpus` is read when it is first needed.
bool is_ruled_out_by_table(const std::string& library, const Environment& environment,
                           std::optional<std::vector<os::PciGpu>>& gpus) {
  const KnownDriver* known = known_driver_for(library);
  if (known == nullptr || !known->needs_hardware || !existing_paths(known->nodes).empty()) {
    return false;
  }
  for (const auto& name : words_of(known->enabling)) {
    if (environment.has(name)) return false;
  }
  if (!gpus) gpus = os::pci_gpus();
  return !serves_one_of(known->pci_vendors, *gpus);
}

void defer_deviceless(Plan& plan, const Inputs& inputs) {
  const auto has_device = [](const DriverPlan& planned) {
    return !planned.withheld && !planned.deferred && device_count(planned.result.platforms) != 0;
  };
  if (std::none_of(plan.drivers.begin(), plan.drivers.end(), has_device)) return;
  std::optional<std::vector<os::PciGpu>> gpus;
  for (auto& planned : plan.drivers) {
    const auto& platforms = planned.result.platforms;
    if (planned.withheld || planned.deferred || !planned.rehearsed ||
        !answered_without_device(planned.result) ||
        (!platforms.empty() && platforms.back().answers.empty())) {
      continue;
    }
    if (is_ruled_out_by_table(planned.request.library, inputs.settings.environment, gpus)) {
      planned.deferred = cause::cannot_have_device{};
    }
  }
}

// Binding at once guards against other drivers' libraries, and takes time.
void bind_a_lone_driver_lazily(Plan& plan) {
  DriverPlan* lone = nullptr;
  for (auto& planned : plan.drivers) {
    if (planned.deferred || (planned.withheld && planned.ground == Ground::settled)) continue;
    if (std::exchange(lone, &planned) != nullptr) return;
  }
  if (lone != nullptr) lone->request.binding = os::Binding::lazy;
}

}  // namespace

void defer_drivers(Plan& plan, const Inputs& inputs) {
  for (auto& planned : plan.drivers) {
    planned.deferred =
        fallback_for(inputs.rules, planned.request.library, planned.result.platforms);
  }
  if (os::conventions.shows_hardware && !inputs.settings.strict) defer_deviceless(plan, inputs);
  if (!inputs.selector.empty()) defer_unchosen(plan, inputs);
  bind_a_lone_driver_lazily(plan);
}

}  // namespace cleat
