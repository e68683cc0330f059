#include "guard/policy/doubts.h"

#include <algorithm>

#include "guard/policy/outcome.h"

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

}  // namespace cleat
