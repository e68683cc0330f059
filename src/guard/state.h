// What the guard holds from one stage of a start-up or a check to the next.
#pragma once

#include <atomic>

#include "guard/account.h"
#include "guard/cache/cache.h"
#include "guard/child/runner.h"
#include "guard/clashes.h"
#include "guard/policy/endings.h"
#include "guard/policy/modes.h"
#include "loader/guard.h"

namespace cleat::guard {

// One driver's reasons for a trial.
struct DriverDoubts {
  Doubts doubts{};
  LibraryClash clash{};
  std::vector<HostLibrary> given{};  // to the children of its trial, if it has had one
  bool is_settled = false;           // by passes or by a trial
};

// Changed only inside a StepWalker's step. The lists have one element for each driver of the
// survey.
struct State {
  bool is_on = false;
  Purpose purpose = Purpose::program;
  bool is_eager = true;  // see policy/modes.h
  Account account{};
  Finding why_no_child{};  // once that is known, no stage tries to start one

  Plan plan{};
  bool plan_is_from_lasting_folder = false;
  bool rehearsed_with_share = false;  // of a time limit, so that a hang in it may be mere slowness
  std::vector<DriverDoubts> doubted{};
  std::atomic<bool> needs_trial = false;
  Doubts failures{};  // that a check has found
};

// Gives the survey a new state. False if the guard is off, or has no driver to look at.
bool begin(Survey& survey, Purpose purpose);

inline bool is_guarded(const Survey& survey) {
  return survey.guard_state && survey.guard_state->is_on;
}
inline Account& account_in(const Survey& survey) { return survey.guard_state->account; }

// Each stage opens it anew, since a driver may close any descriptor. The first one tells the report
// if it cannot be used.
Cache open_cache(const Survey& survey);
Cache open_cache_and_report(const Survey& survey);

// For one stage, which then notes in the state if no child could be started.
std::unique_ptr<ChildRunner> runner_for(const Survey& survey, os::Deadline deadline,
                                        const OnWait& on_wait = {});
// At the end: tells the report if a child was needed and none could be started.
void report_if_no_child(const Survey& survey);

}  // namespace cleat::guard
