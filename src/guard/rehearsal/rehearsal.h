// One rehearsal's notes on its drivers, and the children that it runs. planner.cpp has the whole
// search, and the files beside it each solve one kind of trouble.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/plan.h"
#include "guard/policy/score.h"
#include "guard/rehearsal/preloads.h"

namespace cleat {

struct TriedDriver {
  const std::string& library() const { return candidate.library; }

  size_t number;  // in the plan
  const Candidate& candidate;
  PlanEntry& entry;
  std::string soname;

  std::optional<Grade> alone{};  // once that is known
  Grade together = Grade::dead;  // in the latest child that it and its neighbours survived
  DriverRun best_run{};          // the latest in which it did as well as alone
  Strings libraries{};           // that it has been seen to load
  bool misses_library = false;   // it has tried in vain to open one
  bool lacks_hardware = false;   // as far as can be told, so that it would do no better alone

  bool is_out = false;  // of the rehearsal, with its entry complete
  // Each of these happens once at most, so that the search ends.
  bool has_sought_preloads = false;
  bool has_had_second_chance = false;  // after a death
  bool has_been_moved = false;
};

using LoadOrder = std::vector<TriedDriver*>;

LoadOrder without(LoadOrder order, const TriedDriver& driver);

// With the repairs that have been found so far.
LoadRequest rehearsal_request(const Candidate& driver, const PlanEntry& entry);

class Rehearsal {
 public:
  // Takes every driver that is registered and not refused. Their entries are written into `plan`.
  Rehearsal(ChildRunner& children, const Inputs& found, Plan& plan, bool thorough);

  // Loads and lists those drivers in a child.
  ChildReport run(const LoadOrder& drivers);
  bool has_stopped() const { return runner.has_stopped(); }

  // For a child in which none died. Notes how each did, and takes out those that a rule will deny,
  // which are to win no clash. True if it has taken one out.
  bool note_survivors(const ChildReport& report, const LoadOrder& drivers) const;

  ChildRunner& runner;
  const Inputs& inputs;
  const bool is_thorough;
  Linker linker{inputs.host.library_folders};
  PreloadFinder preloads{runner, inputs.host};
  LoadOrder order;  // the best so far, of the drivers that are not out

 private:
  std::vector<TriedDriver> drivers_;
  std::string latest_requests_;
  ChildReport latest_report_;
};

// As score_of(), but one that would run on another's code counts as dead.
Grade grade_in(const ChildReport& report, const LoadOrder& drivers, size_t place);

// Writes what it did into its entry of the plan.
void record(TriedDriver& driver, const DriverRun& run);

// The one that died in that child. If Cleat merely lost track of the child, it stays unrehearsed.
void take_out_dead(const ChildReport& report, const LoadOrder& drivers);

}  // namespace cleat
