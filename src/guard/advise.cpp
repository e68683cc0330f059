// The guard's part in a start-up, stage by stage. Start reading the guard here.
//
//   1. Take in what earlier programs have left: endings, doubts and a plan.
//   2. With no plan, rehearse, if the mode says so. The plan gives the loader its first advice.
//   3. Settle each doubt about a driver that is to be loaded, by a pass or else by a trial.
//      For clChooseDeviceCLEAT, also test the devices that it asks for.
//   4. The loader loads. If it then needs spare drivers, settle those too.
//
// On a healthy machine, stage 1 finds a plan and no doubt, and no child is started. The stages only
// gather facts and act. What follows from the facts is in policy/.
#include "guard/cache/marker.h"
#include "guard/choice.h"
#include "guard/doubts.h"
#include "guard/plan.h"
#include "guard/policy/checks.h"
#include "guard/settle.h"

namespace cleat::guard {
namespace {

bool make_own_marker(const Survey& survey, const Cache& cache) {
  std::vector<MarkedDriver> drivers;
  for (const auto& driver : survey.inputs.discovery.drivers) {
    drivers.push_back({driver.label, driver.library, driver.stamp});
  }
  return make_marker(cache, survey.inputs.host.program, drivers);
}

Purpose purpose_of(Caller caller, const DeviceSearch* search) {
  if (caller == Caller::command) return Purpose::command;
  return search != nullptr ? Purpose::choice : Purpose::program;
}

// Stages 1 and 2.
Interruption give_first_advice(Survey& survey, Caller caller, const Survey* own_check,
                               const DeviceSearch* search) {
  if (!begin(survey, purpose_of(caller, search))) return {};
  Cache cache = open_cache_and_report(survey);
  const Endings endings = take_in_endings(survey, cache);
  const bool has_marker = make_own_marker(survey, cache);
  State& state = *survey.guard_state;
  state.is_eager = is_eager(survey.inputs.settings, state.purpose, has_marker);
  add_kept_doubts(survey, cache, own_check);
  if (auto interruption = get_plan(survey, cache, endings, search)) return interruption;
  if (own_check != nullptr) follow_own_check(survey, *own_check, account_in(*own_check));
  return {};
}

}  // namespace

bool is_built_in() { return true; }

void advise(Survey& survey, StepWalker& walker, Caller caller, const Survey* own_check,
            DeviceSearch* search) {
  walker.timed_step([&] { return give_first_advice(survey, caller, own_check, search); });
  if (walker.gave_up() || !is_guarded(survey)) return;
  add_doubts_from_plan(survey, walker);
  if (search != nullptr) return settle_doubts_and_choose(survey, walker, *search);
  settle_doubts(survey, walker, os::Deadline::none());
}

void advise_on_spares(Survey& survey, StepWalker& walker, os::Deadline deadline) {
  if (walker.gave_up() || !is_guarded(survey)) return;
  walker.step([&] {
    forget_plan_if_wrong(survey);
    add_doubts_about_spares(survey);
  });
  settle_doubts(survey, walker, deadline);
}

void note_end_of_loading(const Survey& survey) {
  if (!is_guarded(survey)) return;
  report_if_no_child(survey);
  ask_for_plan_if_empty(survey);
}

}  // namespace cleat::guard
