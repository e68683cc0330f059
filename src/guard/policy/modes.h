// When the guard runs at all, and when it rehearses.
//
// Under `auto`, a start with no plan rehearses. Under `on-crash` it takes a sign of trouble first:
// a doubt, or an earlier start that found no device. Where Cleat cannot know that a child is safe,
// the guard is off, and Cleat is a plain loader.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

// Who has asked. A program's choice of a device, the `cleat` command and a check want the drivers
// tried in any mode.
enum class Purpose : uint8_t { program, choice, command, check };

struct Circumstances {
  Probe probe = Probe::automatic;
  bool is_set_uid = false;
  bool is_below_child = false;  // a driver has started this process, in a child of Cleat's
  os::Confinement confinement = os::Confinement::none;
};

// Nothing if it may run.
Finding why_guard_is_off(const Circumstances& process);

// Whether it rehearses without a sign of trouble. Only then are a death in the plan, a clashing
// library and a late load reasons for a trial.
bool is_eager(const Settings& settings, Purpose purpose, bool has_marker);

bool uses_cache(const Settings& settings, Purpose purpose);

// Of a start for which the cache has no plan.
struct StartWithoutPlan {
  Purpose purpose = Purpose::program;
  bool is_eager = true;
  bool has_doubt = false;            // from the cache, about one of its drivers
  bool follows_empty_start = false;  // see is_empty_start()
  bool keeps_ending_in_rehearsal = false;
};

enum class PlanStep : uint8_t { rehearse, go_without, go_without_and_say_why };

PlanStep step_without_plan(const StartWithoutPlan& start);

// Once the drivers have been loaded. Under on-crash, a start that had no plan and has found no
// device asks the next to rehearse, provided that one of its drivers may_be_repairable().
bool is_empty_start(const Survey& survey, bool is_eager, bool had_plan);
bool may_be_repairable(const Candidate& driver, const Rules& rules, bool lacks_hardware);

}  // namespace cleat
