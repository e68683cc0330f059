#include "rehearsal/plan.h"

#include <algorithm>

#include "api/api.h"
#include "base/unwinding.h"
#include "discovery/known_drivers.h"
#include "linker/diagnosis.h"
#include "os/conventions.h"
#include "os/path.h"
#include "rehearsal/plan_store.h"
#include "rehearsal/proof.h"

namespace cleat {
namespace {

// Every usable candidate, in discovery order.
Plan untested_plan(const Inputs& inputs) {
  Plan plan;
  const auto& candidates = inputs.discovery.drivers;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (candidates[index].refusal) continue;
    DriverPlan& planned = plan.drivers.emplace_back();
    planned.candidate = index;
    planned.request = {
        candidates[index].label, candidates[index].library, candidates[index].bare_name, {}};
    const KnownDriver* known = known_driver_for(planned.request.library);
    planned.request.may_get_stand_in = known != nullptr && known->needs_hardware;
    planned.withheld = denial_by_name(inputs.rules, candidates[index].library);
    if (!planned.withheld && is_unregistered(candidates[index])) {
      planned.withheld = not_registered(candidates[index]);
    }
  }
  // A driver may make its libraries global later, and a lazy symbol of another's would find them.
  for (auto& planned : plan.drivers) {
    if (plan.drivers.size() > 1) planned.request.binding = os::Binding::at_once;
  }
  return plan;
}

Finding reason_not_to_spawn(const Inputs& inputs) {
  if (inputs.settings.probe == Probe::off) return cause::probe_off{};
  if (inputs.settings.privileged && !os::conventions.privileged_may_spawn) {
    return cause::no_child_when_privileged{};
  }
  // Its rehearsal might start the same driver again, or wait for the one that is waiting for it.
  if (inputs.settings.below_child) return cause::no_child_below_child{};
  if (!built_as_shared_library) return cause::no_child_when_static{};
  return {};
}

enum class CacheUse : uint8_t { none, renew, share };

void read_or_rehearse(Plan& plan, const Inputs& inputs, ChildRunner& runner, Cache* cache,
                      CacheUse use) {
  std::optional<PlanStore> store;
  if (cache != nullptr) store.emplace(*cache, inputs);
  if (store && store->find(plan, use == CacheUse::share)) return;
  FileWatch watch(plan.drivers, inputs.host);
  runner.meanwhile = [&] { watch.add_dependencies(); };
  plan.made_at = os::file_clock();
  rehearse(runner, inputs, plan.drivers, use == CacheUse::renew);
  if (!runner.unavailable) rehearse_adoptable(runner, inputs, plan.drivers);
  runner.meanwhile = nullptr;
  if (runner.unavailable) {
    plan.findings.push_back(runner.unavailable);
    return;
  }
  plan.origin = Plan::Origin::rehearsed;
  for (auto& planned : plan.drivers) {
    const std::string& library = planned.request.library;
    planned.libraries =
        libraries_that_may_clash(library, watch.libraries_of(library, runner.libraries_seen));
  }
  if (store) store->write(plan, watch.with(runner.libraries_seen));
}

// The first fault, if the check has tried every device of the driver and none worked.
Finding fault_of_every_device(const DriverPlan& checked) {
  Finding first;
  for (const auto& platform : checked.result.platforms) {
    for (const auto& device : platform.devices) {
      // A custom device need not be able to build a kernel.
      if (!device.fault || (device.type & CL_DEVICE_TYPE_CUSTOM) != 0) return {};
      if (!first) first = device.fault;
    }
  }
  return first;
}

void withhold_what_failed(Plan& plan, const Plan& checked) {
  const auto works = [](const DriverPlan& one) {
    return working_devices(one.result.platforms) > 0;
  };
  if (std::none_of(checked.drivers.begin(), checked.drivers.end(), works)) return;
  for (auto& planned : plan.drivers) {
    for (const auto& tried : checked.drivers) {
      if (tried.request.library != planned.request.library) continue;
      if (auto fault = fault_of_every_device(tried)) {
        planned.withheld = std::move(fault);
        planned.ground = Ground::settled;
        planned.result.notes = tried.result.notes;
      }
    }
  }
}

void complete_plan(Plan& plan, const Inputs& inputs, ChildRunner& runner, Cache* cache,
                   CacheUse use, const Plan* checked) {
  if (!runner.unavailable) read_or_rehearse(plan, inputs, runner, cache, use);
  if (cache != nullptr) plan.markers = Markers(*cache, inputs.host.program);
  if (checked != nullptr) withhold_what_failed(plan, *checked);
  defer_drivers(plan, inputs);
  const Cache* shared = use == CacheUse::share ? cache : nullptr;
  const auto check_deaths =
      shared != nullptr ? read_check_deaths(*shared) : std::vector<CheckDeath>();
  const auto may_bind_deeply = [&] {
    return os::has_deep_binding() && !inputs.settings.strict && !replaces_malloc();
  };
  prove(plan, suspicions_of(plan, inputs.host, check_deaths), runner,
        {shared, inputs.settings.environment, may_bind_deeply});
}

Plan make_plan(const Inputs& inputs, CacheUse use, ChildRunner& runner, const Plan* checked) {
  Plan plan = untested_plan(inputs);
  runner.unavailable = reason_not_to_spawn(inputs);
  if (runner.unavailable) plan.findings.push_back(runner.unavailable);
  // The static library can still make a copy.
  const bool may_copy = runner.unavailable.cause == Cause::no_child_when_static;
  if ((runner.unavailable && !may_copy) || plan.drivers.empty()) {
    defer_drivers(plan, inputs);
    return plan;
  }

  std::unique_ptr<Cache> cache;
  if (inputs.settings.privileged) {
    plan.findings.push_back(cause::no_cache_when_privileged{});
  } else if (use != CacheUse::none) {
    cache = Cache::open(inputs.settings, plan.findings);
  }
  run_then([&] { complete_plan(plan, inputs, runner, cache.get(), use, checked); },
           [&] { cache.reset(); });
  return plan;
}

}  // namespace

Plan plan_loading(const Inputs& inputs, const Plan* checked) {
  return make_plan(inputs,
                   inputs.settings.probe == Probe::always ? CacheUse::none : CacheUse::share,
                   *make_process_runner(inputs.settings, inputs.host, {}), checked);
}

void discard_from_cache(const Plan& plan) {
  if (plan.origin != Plan::Origin::cached) return;
  os::PrivateFolder(folder_of(plan.cache_file), false)
      .remove(std::string(file_name(plan.cache_file)));
}

Plan plan_afresh(const Inputs& inputs, ChildRunner& runner) {
  return make_plan(inputs, CacheUse::renew, runner, nullptr);
}

}  // namespace cleat
