#include "guard/policy/doubts.h"

#include <algorithm>

#include "guard/policy/lifetimes.h"

namespace cleat {

Doubts doubts_from_plan(const PlanEntry& entry, const LibraryClash& clash) {
  Doubts doubts;
  if (clash.note) {
    const bool needs_kernel = clash.is_compiler_or_pool && !entry.fault;
    doubts.emplace_back(ClashingLibrary{clash.note, needs_kernel ? Reach::kernel : Reach::listing});
  }
  if (entry.fault && !entry.shares_soname) doubts.emplace_back(DiedInRehearsal{});
  return doubts;
}

std::optional<Failed> doubt_from_check(const DriverRecord& driver, const DriverResult& checked,
                                       const PlanEntry& entry, uint64_t now) {
  const bool in_kernel = has_failed_kernel(checked);
  const bool in_rehearsal =
      driver.is(Use::withhold) && is_death(entry.fault) && !is_unregistered(driver.candidate);
  if (!in_kernel && !in_rehearsal) return std::nullopt;
  // What fails with no other library beside it has nothing to be repaired against.
  const bool works_alone = driver.decision.note.cause == Cause::works_alone;
  return Failed{.scope = {driver.candidate.library},
                .reach = in_kernel ? Reach::kernel : Reach::listing,
                .since = now,
                .may_repair = works_alone,
                .note = works_alone ? driver.decision.note : Finding()};
}

std::optional<Failed> renewal_of(const Doubt& doubt, const Outcome& outcome,
                                 const Withheld& withheld, uint64_t now) {
  if (const auto* failed = std::get_if<Failed>(&doubt)) {
    if (failed->scope.is_for_all_programs() || failed->withheld == withheld) return std::nullopt;
    Failed updated = *failed;
    updated.withheld = withheld;
    return updated;
  }
  const auto* ended = std::get_if<EndedInDriver>(&doubt);
  if (ended == nullptr || (!outcome.is<Fault>() && !outcome.repair())) return std::nullopt;
  return Failed{.scope = ended->scope,
                .reach = ended->reach,
                .followed_two_endings = ended->is_second_in_a_row,
                .since = now,
                .may_repair = bool{outcome.repair()},
                .note = note_of(doubt),
                .withheld = withheld};
}

std::optional<int64_t> answer_lifetime(const Doubt& doubt, const Outcome& outcome, bool strict) {
  const bool is_void = outcome.is<Void>();
  if (!outcome.is<Passed>() && (!is_void || strict)) return std::nullopt;
  return is_a<EndedInDriver>(doubt) ? lifetime::day : lifetime::unlimited;
}

}  // namespace cleat
