#include "rehearsal/plan.h"

#include "discovery/inputs.h"
#include "os/conventions.h"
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
    planned.withheld = denial_by_name(inputs.rules, candidates[index].library);
  }
  return plan;
}

Finding reason_not_to_spawn(const Inputs& inputs) {
  if (inputs.settings.probe == Probe::off) return cause::probe_off{};
  if (inputs.settings.privileged && !os::conventions.privileged_may_spawn) {
    return cause::no_child_when_privileged{};
  }
  if (!built_as_shared_library) return cause::no_child_when_static{};
  // Its rehearsal might start the same driver again, or wait for the one that is waiting for it.
  if (inputs.settings.below_child) return cause::no_child_below_child{};
  return {};
}

enum class CacheUse : uint8_t { none, renew, share };

void read_or_rehearse(Plan& plan, const Inputs& inputs, ChildRunner& runner, Cache* cache,
                      CacheUse use) {
  std::optional<PlanStore> store;
  if (cache != nullptr) store.emplace(*cache, inputs);
  if (store && store->find(plan, use == CacheUse::share)) return;
  const FileWatch watch(plan.drivers, inputs.host);
  plan.made_at = os::file_clock();
  rehearse(runner, inputs, plan.drivers);
  if (runner.unavailable) {
    plan.findings.push_back(runner.unavailable);
    return;
  }
  plan.origin = Plan::Origin::rehearsed;
  if (store) store->write(plan, watch.with(runner.libraries_seen));
}

Plan make_plan(const Inputs& inputs, CacheUse use, const OnWait& on_wait) {
  Plan plan = untested_plan(inputs);
  if (auto reason = reason_not_to_spawn(inputs)) {
    plan.findings.push_back(std::move(reason));
    return plan;
  }
  if (plan.drivers.empty()) return plan;

  std::unique_ptr<Cache> cache;
  if (inputs.settings.privileged) {
    plan.findings.push_back(cause::no_cache_when_privileged{});
  } else if (use != CacheUse::none) {
    cache = Cache::open(inputs.settings, plan.findings);
  }
  const auto runner = make_process_runner(inputs.settings, inputs.host, on_wait);
  read_or_rehearse(plan, inputs, *runner, cache.get(), use);
  prove(plan, suspicions_of(plan, os::loaded_modules()), *runner,
        {use == CacheUse::share ? cache.get() : nullptr, inputs.settings.environment});
  return plan;
}

}  // namespace

Plan plan_loading(const Inputs& inputs) {
  return make_plan(inputs,
                   inputs.settings.probe == Probe::always ? CacheUse::none : CacheUse::share, {});
}

Plan plan_afresh(const Inputs& inputs, const OnWait& on_wait) {
  return make_plan(inputs, CacheUse::renew, on_wait);
}

}  // namespace cleat
