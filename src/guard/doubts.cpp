#include "guard/doubts.h"

#include "guard/cache/history.h"
#include "guard/cache/machine_doubts.h"
#include "os/path.h"

namespace cleat::guard {
namespace {

// A doubt of another program's matters only to the report, and only if it has cost that a device.
void add_kept_doubt(Survey& survey, const Doubt& doubt) {
  const DoubtScope* scope = scope_of(doubt);
  if (scope == nullptr) return;
  const bool is_own =
      scope->is_for_all_programs() || scope->program == file_name(survey.inputs.host.program);
  const auto* failed = std::get_if<Failed>(&doubt);
  if (!is_own && (failed == nullptr || failed->withheld.is_nothing())) return;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    if (!is_about(doubt, survey.drivers[at].candidate)) continue;
    if (is_own) {
      survey.guard_state->doubted[at].doubts.push_back(doubt);
    } else {
      account_in(survey).drivers[at].withheld_elsewhere.push_back(
          {scope->program, failed->withheld});
    }
  }
}

std::vector<LibraryClash> find_clashes(const Survey& survey) {
  ClashFinder finder(survey.inputs.host);
  std::vector<LibraryClash> clashes;
  for (const auto& entry : survey.guard_state->plan) clashes.push_back(finder.clash_for(entry));
  return clashes;
}

}  // namespace

Endings take_in_endings(const Survey& survey, Cache& cache) {
  Endings endings = update_endings(cache);
  for (const auto& counted : endings.in_drivers) {
    // Two in a row bring a trial, which may be the cure.
    account_in(survey).endings.emplace_back(counted.ending).keeps_happening =
        counted.streak.length >= 3;
  }
  return endings;
}

void add_kept_doubts(Survey& survey, Cache& cache, const Survey* own_check) {
  Doubts kept = recall_doubts(cache);
  if (own_check != nullptr) {
    for (const auto& failure : own_check->guard_state->failures) add_doubt(kept, failure);
  }
  for (const auto& doubt : kept) add_kept_doubt(survey, doubt);
  for (const auto& doubt : recall_machine_doubts()) add_kept_doubt(survey, doubt);
}

void add_doubts_from_plan(Survey& survey, StepWalker& walker) {
  State& state = *survey.guard_state;
  const auto add_doubts = [&](std::vector<LibraryClash> clashes) {
    for (size_t at = 0; at < clashes.size(); ++at) {
      DriverDoubts& doubted = state.doubted[at];
      doubted.clash = std::move(clashes[at]);
      if (!state.is_eager) continue;
      const Doubts doubts = doubts_from_plan(state.plan[at], doubted.clash.sign);
      doubted.doubts.insert(doubted.doubts.begin(), doubts.begin(), doubts.end());
    }
  };
  walker.step([&] { return find_clashes(survey); }, add_doubts);
}

void add_doubts_about_spares(Survey& survey) {
  State& state = *survey.guard_state;
  if (!state.is_eager) return;
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    const DriverRecord& driver = survey.drivers[at];
    if (driver.is(Use::load) && !driver.was_opened()) {
      state.doubted[at].doubts.emplace_back(LoadedLate{});
    }
  }
}

}  // namespace cleat::guard
