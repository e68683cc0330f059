// What the guard holds during a start-up or a check, and the stages that both go through.
#pragma once

#include <atomic>

#include "guard/account.h"
#include "guard/cache/plans.h"
#include "guard/child/runner.h"
#include "guard/clashes.h"
#include "guard/policy/doubts.h"
#include "guard/policy/endings.h"
#include "loader/guard.h"

namespace cleat::guard {

// One driver's reasons for a trial.
struct DriverDoubts {
  Doubts doubts{};
  LibraryClash clash{};
  bool is_settled = false;  // by passes or by a trial
};

struct State {
  bool is_on = false;
  Account account{};
  Finding why_no_child{};  // once that is known, no stage tries to start one
  bool is_check = false;
  bool is_for_command = false;
  bool rehearses = true;  // not under on-crash, where only an ending or a check is a doubt
  Plan plan{};
  bool plan_is_old = false;
  std::vector<DriverDoubts> doubted{};
  std::atomic<bool> needs_trial = false;
  Doubts failures{};  // that a check has found
};

inline bool is_guarded(const Survey& survey) {
  return survey.guard_state && survey.guard_state->is_on;
}
inline Account& account_in(const Survey& survey) { return survey.guard_state->account; }

// advise.cpp. Null, with the reason in the account, if the guard is off.
State* begin(Survey& survey, bool is_check);

// For one stage, which then notes in the state if no child could be started.
std::unique_ptr<ChildRunner> runner_for(const Survey& survey, os::Deadline deadline,
                                        const OnWait& on_wait = {});

// Each stage opens it anew, since a driver may close any descriptor. It keeps nothing in an
// elevated process, nor under CLEAT_PROBE=always outside a check.
Cache open_cache(const Survey& survey, Findings& findings);
Cache open_cache(const Survey& survey);

void show_endings(Survey& survey, const Endings& endings);
void add_doubts_from_plan(Survey& survey, StepWalker& walker);
// If a child was needed and none could be started, the report says why.
void note_if_unavailable(Survey& survey);

// plan.cpp. Both make the decisions follow the plan.
bool recall_plan(Survey& survey, PlanCache& plans);
Interruption make_plan(Survey& survey, Cache& cache, ChildRunner& runner);
void forget_plan_if_wrong(const Survey& survey);
// Under on-crash, if a rehearsal might find a device where this start has found none.
void ask_for_plan_if_empty(const Survey& survey);

// settle.cpp. Answers each doubt about a driver that is to be loaded, by a pass or else by a trial.
void settle_doubts(Survey& survey, StepWalker& walker, os::Deadline deadline,
                   const OnWait& on_wait = {});

}  // namespace cleat::guard
