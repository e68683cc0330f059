#include "guard/rehearsal/order.h"

#include <algorithm>

#include "guard/policy/ordering.h"
#include "guard/rehearsal/shared_names.h"

namespace cleat {
namespace {

LoadOrder with_first(const LoadOrder& order, TriedDriver& driver) {
  LoadOrder reordered = without(order, driver);
  reordered.insert(reordered.begin(), &driver);
  return reordered;
}

// Runs a child in that order.
bool none_does_worse_in(Rehearsal& rehearsal, const LoadOrder& order) {
  const ChildReport report = rehearsal.run(order);
  if (report.death || rehearsal.has_stopped()) return false;
  for (size_t place = 0; place < order.size(); ++place) {
    if (grade_in(report, order, place) < order[place]->together) return false;
  }
  return true;
}

// The culprit is the last of the fewest others, counted from the first, beside which the victim
// does worse than alone.
TriedDriver& find_culprit(Rehearsal& rehearsal, TriedDriver& victim, const LoadOrder& present) {
  const auto usual_place =
      static_cast<size_t>(std::ranges::find(present, &victim) - present.begin());
  const LoadOrder others = without(present, victim);
  size_t most_harmless = 0;
  size_t fewest_harmful = others.size();
  while (fewest_harmful - most_harmless > 1) {
    const size_t count = (most_harmless + fewest_harmful) / 2;
    LoadOrder order(others.begin(), others.begin() + static_cast<ptrdiff_t>(count));
    const size_t place = std::min(usual_place, count);
    order.insert(order.begin() + static_cast<ptrdiff_t>(place), &victim);
    if (grade_in(rehearsal.run(order), order, place) < *victim.alone) {
      fewest_harmful = count;
    } else {
      most_harmless = count;
    }
  }
  return *others[fewest_harmful - 1];
}

// Leaves all as it was, unless that works.
bool try_victim_first(Rehearsal& rehearsal, TriedDriver& victim, const LoadOrder& present,
                      bool lists_at_once) {
  const Grade grade_before = victim.together;
  victim.together = *victim.alone;  // which the new order must give it
  victim.entry.lists_at_once = lists_at_once;
  if (none_does_worse_in(rehearsal, with_first(present, victim))) {
    rehearsal.order = with_first(rehearsal.order, victim);
    return true;
  }
  victim.together = grade_before;
  victim.entry.lists_at_once = false;
  return false;
}

Rival as_rival(const TriedDriver& driver) {
  return {driver.number, driver.candidate, driver.best_run.result};
}

void drop_one_of(TriedDriver& victim, TriedDriver& culprit) {
  const bool keeps_victim = is_kept_over(as_rival(victim), as_rival(culprit));
  const TriedDriver& kept = keeps_victim ? victim : culprit;
  TriedDriver& loser = keeps_victim ? culprit : victim;
  loser.is_out = true;
  record(loser, loser.best_run);
  loser.entry.fault = fault_of_loser(as_rival(loser), as_rival(kept));
  loser.entry.fault_needs_others = true;
  loser.entry.rivals = {kept.number};
  loser.entry.shares_soname = runs_on_earlier_drivers_code({&culprit, &victim}, 1);
}

bool try_remedy(Rehearsal& rehearsal, Remedy remedy, TriedDriver& victim, TriedDriver& culprit,
                const LoadOrder& present) {
  if (rehearsal.has_stopped()) return false;
  if (remedy == Remedy::drop_one) {
    drop_one_of(victim, culprit);
    return true;
  }
  const bool lists_at_once = remedy == Remedy::list_first;
  if (!try_victim_first(rehearsal, victim, present, lists_at_once)) return false;
  const std::string& other = culprit.candidate.label;
  victim.entry.repairs.push_back(lists_at_once ? Finding(cause::listed_first{other})
                                               : cause::loaded_first{other});
  return true;
}

}  // namespace

bool settle_clash(Rehearsal& rehearsal, TriedDriver& victim, const LoadOrder& present, Grade grade,
                  bool failed_in_listing) {
  const auto remedies = remedies_for({.victim = grade,
                                      .failed_in_listing = failed_in_listing,
                                      .is_first = present.front() == &victim,
                                      .has_been_moved = victim.has_been_moved,
                                      .is_strict = rehearsal.inputs.settings.strict});
  victim.has_been_moved = true;
  if (remedies.empty()) return false;
  TriedDriver& culprit = find_culprit(rehearsal, victim, present);
  for (const Remedy remedy : remedies) {
    if (try_remedy(rehearsal, remedy, victim, culprit, present)) return true;
  }
  return false;
}

bool move_global_driver_last(Rehearsal& rehearsal, const ChildReport& report) {
  for (size_t place = 0; place + 1 < rehearsal.order.size(); ++place) {
    TriedDriver& driver = *rehearsal.order[place];
    if (!is_to_be_loaded_last(report.drivers[place], driver.has_been_moved,
                              rehearsal.inputs.settings.strict)) {
      continue;
    }
    driver.has_been_moved = true;
    LoadOrder reordered = without(rehearsal.order, driver);
    reordered.push_back(&driver);
    if (!none_does_worse_in(rehearsal, reordered)) continue;
    driver.entry.repairs.push_back(cause::loaded_last{});
    rehearsal.order = reordered;
    return true;
  }
  return false;
}

}  // namespace cleat
