#include "rehearsal/plan.h"

#include "discovery/inputs.h"
#include "os/conventions.h"
#include "rehearsal/cache.h"
#include "rehearsal/planner.h"

namespace cleat {
namespace {

// Every usable candidate, in discovery order.
Plan untested_plan(const Survey& survey) {
  Plan plan;
  const auto& candidates = survey.discovery.drivers;
  for (size_t index = 0; index < candidates.size(); ++index) {
    if (candidates[index].refusal) continue;
    Verdict& verdict = plan.verdicts.emplace_back();
    verdict.candidate = index;
    verdict.request = {
        candidates[index].label, candidates[index].library, candidates[index].bare_name, {}};
    verdict.withheld = denial_by_name(survey.rules, candidates[index].library);
  }
  return plan;
}

Finding reason_not_to_spawn(const Survey& survey) {
  if (survey.settings.probe == Probe::off) return {Cause::probe_off, {}};
  if (survey.settings.privileged && !os::conventions.privileged_may_spawn) {
    return {Cause::no_child_when_privileged, {}};
  }
  if (!built_as_shared_library) return {Cause::no_child_when_static, {}};
  return {};
}

enum class CacheUse : uint8_t { none, renew, share };

Plan make_plan(const Survey& survey, CacheUse use, const OnWait& on_wait) {
  Plan plan = untested_plan(survey);
  if (auto reason = reason_not_to_spawn(survey)) {
    plan.findings.push_back(std::move(reason));
    return plan;
  }
  if (plan.verdicts.empty()) return plan;

  std::optional<PlanCache> cache;
  if (survey.settings.privileged) {
    plan.findings.push_back({Cause::no_cache_when_privileged, {}});
  } else if (use != CacheUse::none) {
    cache.emplace(survey, plan.findings);
  }
  if (cache && use == CacheUse::share && cache->read_or_take_turn(plan)) return plan;

  Stage stage(survey, on_wait);
  rehearse(stage, plan.verdicts);
  if (stage.unavailable()) {
    plan.findings.push_back(stage.unavailable());
    return plan;
  }
  plan.origin = Plan::Origin::rehearsed;
  if (cache) cache->write(plan, stage.libraries_seen());
  return plan;
}

}  // namespace

Plan plan_loading(const Survey& survey) {
  return make_plan(survey,
                   survey.settings.probe == Probe::always ? CacheUse::none : CacheUse::share, {});
}

Plan plan_afresh(const Survey& survey, const OnWait& on_wait) {
  return make_plan(survey, CacheUse::renew, on_wait);
}

}  // namespace cleat
