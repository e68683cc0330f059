#include "guard/policy/decide.h"

#include <algorithm>

#include "loader/linker/library_names.h"

namespace cleat {
namespace {

// A driver that keeps hanging would otherwise cost every start the whole time-out.
constexpr int64_t limit_after_hang_ms = 2000;
constexpr int64_t more_for_kernel_ms = 10'000;

// Null if that attempt has not been made.
const Outcome* outcome_from(const Facts& facts, Attempt attempt) {
  const auto found = facts.outcomes.find(attempt);
  return found != facts.outcomes.end() ? &found->second : nullptr;
}

Reach furthest_reach(const Doubts& doubts) {
  Reach reach = Reach::listing;
  for (const auto& doubt : doubts) reach = std::max(reach, reach_of(doubt));
  return reach;
}

bool needs_trial(const Facts& facts) {
  const bool is_every_doubt_answered = facts.earlier_passes.size() >= facts.doubts.size();
  return !facts.has_loaded_it_already && !is_every_doubt_answered;
}

int64_t limit_after_hang(const Facts& facts, Reach reach) {
  const bool only_lists = reach == Reach::listing;
  if (facts.share_ms) return *facts.share_ms / (only_lists ? 4 : 2);
  return limit_after_hang_ms + (only_lists ? 0 : more_for_kernel_ms);
}

// Which attempts the trial makes

// Also of a Passed, in which a kernel gave an error that is not held against its device.
bool shows_trouble(const Outcome& outcome) {
  if (outcome.death()) return true;
  return has_failed_kernel(outcome.result);
}

bool shows_cure(const Outcome& outcome) {
  return outcome.is<Passed>() && !shows_trouble(outcome) &&
         device_count(outcome.result.platforms) > 0;
}

bool has_loaded_compiler(const Facts& facts) {
  for (const auto& [attempt, outcome] : facts.outcomes) {
    for (const auto& library : outcome.libraries) {
      if (is_compiler_or_pool(kind_of_library(library))) return true;
    }
  }
  return false;
}

// `unrepaired` is the outcome of Attempt::like_program.
bool is_worth_repairing(const Facts& facts, const Outcome& unrepaired) {
  if (facts.is_strict || std::ranges::none_of(facts.doubts, allows_repair)) return false;
  if (facts.rehearsed == Rehearsed::died_alone) return false;  // the rehearsal has tried that
  if (unrepaired.death().cause == Cause::hung) return false;   // each try would cost a time-out
  if (shows_trouble(unrepaired)) return true;
  // No child can have what the executable exports, so there the endings are all the evidence.
  return unrepaired.is<Passed>() && facts.exports_compiler &&
         std::ranges::any_of(facts.doubts, comes_of_two_endings) && has_loaded_compiler(facts);
}

// The repair that is to be tried next, or that has cured the driver. Nothing if all have failed.
std::optional<Attempt> current_repair(const Facts& facts) {
  // The rehearsal has built no kernel, and so has not seen a shadowed library fail in one.
  if (furthest_reach(facts.doubts) != Reach::listing && !facts.has_preloads) {
    const Outcome* search = outcome_from(facts, Attempt::seek_preloads);
    if (search == nullptr) return Attempt::seek_preloads;
    if (search->repair()) {
      const Outcome* preloaded = outcome_from(facts, Attempt::with_preloads);
      if (preloaded == nullptr || shows_cure(*preloaded)) return Attempt::with_preloads;
    }
  }
  if (facts.can_bind_deeply) {
    const Outcome* bound = outcome_from(facts, Attempt::bound_deeply);
    if (bound == nullptr || shows_cure(*bound)) return Attempt::bound_deeply;
  }
  return std::nullopt;
}

// Walks the attempts in order, and returns the one at which the trial stands. If that has no
// outcome yet, it is to be made next. If it has, that outcome decides: no attempt is ever repeated.
Attempt current_attempt(const Facts& facts) {
  // A short cut: if it dies alone again, the other drivers need not be loaded. To pass alone is
  // not enough, so the trial then goes on.
  if (facts.rehearsed == Rehearsed::died_alone && facts.loads_other_drivers) {
    const Outcome* alone = outcome_from(facts, Attempt::alone);
    if (alone == nullptr || alone->is<NoChild>()) return Attempt::alone;
    if (alone->death()) return Attempt::alone;
  }
  const Outcome* unrepaired = outcome_from(facts, Attempt::like_program);
  if (unrepaired == nullptr || !is_worth_repairing(facts, *unrepaired)) {
    return Attempt::like_program;
  }
  // If no repair has worked, the unrepaired outcome stands.
  return current_repair(facts).value_or(Attempt::like_program);
}

Try try_for(const Facts& facts, Attempt attempt) {
  Try step;
  step.attempt = attempt;
  step.reach = furthest_reach(facts.doubts);
  if (attempt == Attempt::with_preloads) {
    step.repair = facts.outcomes.at(Attempt::seek_preloads).repair();
  }
  if (attempt == Attempt::bound_deeply) step.repair.binds_deeply = true;
  for (const auto& doubt : facts.doubts) {
    if (const auto* asked = std::get_if<DeviceAskedFor>(&doubt)) step.only_device = asked->number;
  }
  if (has_a<Failed>(facts.doubts) || step.only_device) step.errors = Errors::count;
  step.every_death_counts = std::ranges::any_of(
      facts.doubts, [&](const Doubt& doubt) { return makes_every_death_count(doubt, facts.now); });
  step.comes_late = has_a<LoadedLate>(facts.doubts);
  if (facts.has_hung_lately) step.limit_ms = limit_after_hang(facts, step.reach);
  return step;
}

// What the program gets

Load load_with(const Facts& facts, const Repair& repair) {
  Load load{repair};
  for (const auto& doubt : facts.doubts) {
    if (const auto* clash = std::get_if<ClashingLibrary>(&doubt)) {
      load.clashing_library = clash->note.facts.at(0);
    }
  }
  // The plan has only what it said before its fault, so nothing is known of its devices.
  if (facts.rehearsed != Rehearsed::no_known_fault) load.forecast = Forecast{.is_known = false};
  return load;
}

Load load_without_trial(const Facts& facts) {
  Repair of_all_passes;
  if (facts.has_loaded_it_already) return load_with(facts, of_all_passes);
  for (const auto& repair : facts.earlier_passes) {
    if (!repair.preloads.empty()) of_all_passes.preloads = repair.preloads;
    if (repair.binds_deeply) of_all_passes.binds_deeply = true;
  }
  return load_with(facts, of_all_passes);
}

std::vector<DeviceFault> faulty_devices(const std::vector<PlatformInfo>& platforms) {
  std::vector<DeviceFault> faults;
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    for (size_t at = 0; at < platforms[platform].devices.size(); ++at) {
      const DeviceInfo& device = platforms[platform].devices[at];
      if (device.standing == Standing::sound) continue;
      faults.push_back({platform, at, device.name, device.fault, device.standing});
    }
  }
  return faults;
}

// Also true of a driver that died before it had listed any.
bool died_on_every_device(const Outcome& outcome) {
  if (!outcome.death()) return false;
  for (const auto& platform : outcome.result.platforms) {
    if (!std::ranges::all_of(platform.devices, is_death, &DeviceInfo::fault)) return false;
  }
  return true;
}

Finding first_note(const Doubts& doubts) {
  for (const auto& doubt : doubts) {
    if (auto note = note_of(doubt)) return note;
  }
  return {};
}

// With the reason that will help the user most.
Withhold withhold_dead_driver(const Facts& facts, const Outcome& outcome) {
  if (facts.rehearsed == Rehearsed::no_known_fault) {
    return {outcome.death(), first_note(facts.doubts), outcome.result.output};
  }
  if (facts.not_registered) return {facts.not_registered};  // nobody asked for it, so no warning
  // That finding names the rival.
  if (facts.rehearsed == Rehearsed::lost_clash) return {facts.fault_in_rehearsal};
  // It has died without this program's libraries too, so no note blames those.
  if (facts.rehearsed == Rehearsed::died_alone) return {outcome.death()};
  return {outcome.death(), first_note(facts.doubts)};
}

NextStep step_after_trial(const Facts& facts, const Outcome& outcome) {
  if (died_on_every_device(outcome)) return withhold_dead_driver(facts, outcome);

  const bool has_fault_in_plan = facts.rehearsed != Rehearsed::no_known_fault;
  const bool was_tested = outcome.is<Passed>() || outcome.is<Fault>();
  // Where a child shows nothing, Cleat loads the driver as any other loader would.
  if (!was_tested && has_fault_in_plan && facts.is_strict) return Withhold{cause::not_rehearsed{}};

  Load load = load_with(facts, outcome.repair());
  load.faults = faulty_devices(outcome.result.platforms);
  if (was_tested && has_fault_in_plan) {
    load.forecast = Forecast{.is_known = true, .result = outcome.result};
  }
  return load;
}

}  // namespace

NextStep decide(const Facts& facts) {
  if (!needs_trial(facts)) return load_without_trial(facts);
  if (facts.has_used_its_share) {
    return Withhold{facts.not_registered ? facts.not_registered : facts.fault_in_rehearsal};
  }
  for (const auto& [attempt, outcome] : facts.outcomes) {
    if (const auto* out_of_time = std::get_if<OutOfTime>(&outcome.kind)) return *out_of_time;
  }
  const Attempt attempt = current_attempt(facts);
  const Outcome* outcome = outcome_from(facts, attempt);
  if (outcome == nullptr) return try_for(facts, attempt);
  return step_after_trial(facts, *outcome);
}

const Outcome* deciding_outcome(const Facts& facts) {
  return needs_trial(facts) ? outcome_from(facts, current_attempt(facts)) : nullptr;
}

}  // namespace cleat
