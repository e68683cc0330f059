// Rehearses until one child has loaded every driver that is not under suspicion, in the final
// order.
#include <algorithm>

#include "base/archive.h"
#include "linker/diagnosis.h"
#include "os/path.h"
#include "rehearsal/repair.h"

namespace cleat {
namespace {

using Grade = Score::Grade;

struct DriverState {
  DriverPlan* planned;
  std::string soname;
  std::optional<Grade> alone{};
  std::vector<PlatformInfo> platforms_alone{};
  Strings libraries{};            // that it has been seen to load
  bool is_out = false;            // of the rehearsal: withheld, or lost track of
  bool is_plainly_empty = false;  // nothing suggests that it would do better in another trial
  bool examined = false;
  bool misses_library = false;
  bool retried = false;
  bool moved = false;
};

using LoadOrder = std::vector<DriverState*>;

// In a clash, a GPU counts for more than another device, and that for more than none.
int worth_of(const std::vector<PlatformInfo>& platforms) {
  if (has_gpu(platforms)) return 2;
  return device_count(platforms) > 0 ? 1 : 0;
}

class Planner {
 public:
  Planner(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& drivers,
          bool thorough)
      : runner_(runner), inputs_(inputs), drivers_(drivers), thorough_(thorough) {
    for (auto& planned : drivers) {
      states_.push_back({&planned, read_binary(planned.request.library, Detail::linking)->soname});
    }
    for (auto& state : states_) {
      state.is_out = bool{state.planned->withheld};
      if (!state.is_out) order_.push_back(&state);
    }
  }

  // Every change takes a driver out or uses up one of its remedies, so this ends.
  void run() {
    while (!order_.empty()) {
      const Trial trial = run_trial(order_);
      if (runner_.unavailable) break;
      const bool changed = take_out_if_stuck(trial, order_) || take_out_denied(trial) ||
                           fix_one(trial) || move_global_driver_last(trial);
      if (runner_.unavailable) break;
      if (!changed) {
        for (size_t at = 0; at < order_.size(); ++at) {
          record(*order_[at]->planned, trial.outcomes[at]);
        }
        break;
      }
      if (trial.death && order_[trial.death->driver]->is_out) screen(trial.death->driver + 1);
      std::erase_if(order_, [](const DriverState* state) { return state->is_out; });
    }
    put_in_load_order();
  }

 private:
  Trial run_trial(const LoadOrder& order) {
    std::vector<LoadRequest> requests;
    for (const DriverState* state : order) requests.push_back(state->planned->request);
    // The trial that shows a remedy to work is often the final one too.
    if (std::exchange(latest_requests_, encode(requests)) == encode(requests) && !latest_.death) {
      return latest_;
    }
    const Trial& trial = latest_ = runner_.run(requests, {});
    for (size_t at = 0; at < order.size(); ++at) {
      for (const auto& library : trial.outcomes[at].libraries) {
        add_once(order[at]->libraries, library);
      }
    }
    return trial;
  }

  LoadOrder part_of_order(size_t begin, size_t end) const {
    return {order_.begin() + static_cast<std::ptrdiff_t>(begin),
            order_.begin() + static_cast<std::ptrdiff_t>(end)};
  }

  // After one death, finds the others without loading the healthy drivers again for each.
  void screen(size_t from) {
    while (from < order_.size() && !runner_.unavailable) {
      const LoadOrder rest = part_of_order(from, order_.size());
      const Trial trial = run_trial(rest);
      if (!trial.death) return;
      if (!take_out_if_stuck(trial, rest)) {
        examine_alone(*rest[trial.death->driver], Grade::dead, false);
      }
      from += trial.death->driver + 1;
    }
  }

  // A driver's plug-ins name it by its soname. If an earlier driver has the same one, they run
  // on that driver's code, which corrupts memory without always crashing.
  static bool is_entangled(const LoadOrder& order, size_t at) {
    const DriverState& state = *order[at];
    const auto has_its_name = [&](const DriverState* other) {
      return other->soname == state.soname;
    };
    const auto needs_it = [&](const std::string& library) {
      return !os::is_same_file(library, state.planned->request.library) &&
             contains(read_binary(library, Detail::linking)->needed, state.soname);
    };
    return std::any_of(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(at),
                       has_its_name) &&
           std::any_of(state.libraries.begin(), state.libraries.end(), needs_it);
  }

  static Grade grade_in(const Trial& trial, const LoadOrder& order, size_t at) {
    return is_entangled(order, at) ? Grade::dead : score_of(trial, at).grade;
  }

  static void record(DriverPlan& planned, const Outcome& outcome) {
    planned.rehearsed = true;
    planned.milliseconds = outcome.milliseconds;
    const Findings earlier = std::exchange(planned.result, outcome.result).notes;
    planned.result.notes.insert(planned.result.notes.begin(), earlier.begin(), earlier.end());
  }

  static void take_out(DriverState& state, const Trial& trial, size_t at, const Finding& reason,
                       Ground ground) {
    state.is_out = true;
    if (!reason) return;  // it stays unrehearsed
    record(*state.planned, trial.outcomes[at]);
    state.planned->withheld = reason;
    state.planned->ground = ground;
    if (trial.death && trial.death->driver == at) state.planned->died_in = trial.death->call;
  }

  // First of all, so that no later child waits for the same driver.
  static bool take_out_if_stuck(const Trial& trial, const LoadOrder& order) {
    if (!trial.death || (trial.death->finding && !trial.death->is_hang())) return false;
    const size_t at = trial.death->driver;
    take_out(*order[at], trial, at, trial.death->finding,
             at == 0 ? Ground::died_alone : Ground::died_after_others);
    return true;
  }

  bool take_out_denied(const Trial& trial) {
    bool changed = false;
    for (size_t at = 0; at < order_.size(); ++at) {
      const auto& library = order_[at]->planned->request.library;
      const auto& platforms = trial.outcomes[at].result.platforms;
      if (rules_need_identity(inputs_.rules) && !is_identified(platforms)) continue;
      if (const auto denied = denial(inputs_.rules, library, platforms)) {
        take_out(*order_[at], trial, at, denied, Ground::settled);
        changed = true;
      }
    }
    return changed;
  }

  bool fix_one(const Trial& trial) {
    const size_t reached = trial.death ? trial.death->driver + 1 : order_.size();
    for (size_t at = 0; at < reached; ++at) {
      if (fix(trial, at)) return true;
    }
    return false;
  }

  // Whether it would get other files by itself, since an earlier driver has taken their names.
  bool gets_other_files(const Trial& trial, size_t at) {
    if (is_entangled(order_, at)) return true;
    const std::string& library = order_[at]->planned->request.library;
    const auto closure = linker_.closure(library);
    const Strings folders = own_folders(library);
    for (size_t earlier = 0; earlier < at; ++earlier) {
      for (const auto& taken : trial.outcomes[earlier].libraries) {
        std::string own = find_in(folders, file_name(taken));
        for (const auto& dependency : closure) {
          if (own.empty() && is_same_library_name(dependency.name, file_name(taken))) {
            own = dependency.path;
          }
        }
        if (!own.empty() && !os::is_same_file(own, taken)) return true;
      }
    }
    return false;
  }

  // Most machines have a driver for hardware that they lack, which must not cost a child.
  bool is_empty_for_itself(const Trial& trial, size_t at) {
    const auto has_device = [](const Outcome& outcome) {
      return device_count(outcome.result.platforms) != 0;
    };
    return !thorough_ && answered_without_device(trial.outcomes[at].result) &&
           (trial.death || std::any_of(trial.outcomes.begin(), trial.outcomes.end(), has_device)) &&
           !gets_other_files(trial, at);
  }

  // Finds how the driver does by itself. True if that has repaired it, or taken it out.
  bool examine_alone(DriverState& state, Grade seen, bool as_if_alone) {
    if (state.alone) return false;
    std::optional<Trial> trial;
    // A death is always looked at twice: something else may have killed the child.
    if (seen == Grade::dead || (seen != Grade::has_device && !as_if_alone)) {
      trial = run_trial({&state});
    }
    state.alone = trial ? score_of(*trial, 0).grade : seen;
    if (trial) state.platforms_alone = trial->outcomes[0].result.platforms;
    if (trial && take_out_if_stuck(*trial, {&state})) return true;
    if (!inputs_.settings.strict && !std::exchange(state.examined, true) &&
        repair_.attempt(*state.alone, *state.planned,
                        state.is_plainly_empty && !state.misses_library)) {
      state.alone.reset();
      return true;
    }
    if (!trial || !trial->death) return false;
    if (auto cause = predict_load_failure(state.planned->request.library, linker_)) {
      state.planned->result.notes.push_back(std::move(cause));
    }
    take_out(state, *trial, 0, trial->death->finding, Ground::died_alone);
    return true;
  }

  bool fix(const Trial& trial, size_t at) {
    DriverState& state = *order_[at];
    if (!state.alone) state.platforms_alone = trial.outcomes[at].result.platforms;
    for (const auto& note : trial.outcomes[at].result.notes) {
      state.misses_library = state.misses_library || note.cause == Cause::could_not_open;
    }
    if (!state.alone) state.is_plainly_empty = is_empty_for_itself(trial, at);
    if (examine_alone(state, score_of(trial, at).grade, at == 0 || state.is_plainly_empty)) {
      return true;
    }
    const Grade together = grade_in(trial, order_, at);
    const bool died = trial.death && trial.death->driver == at;
    if (died && !std::exchange(state.retried, true)) return true;
    if (at > 0 && *state.alone > together) return settle_clash(trial, at);
    if (died) take_out(state, trial, at, trial.death->finding, Ground::died_alone);
    return died;
  }

  // The driver at `at` does better alone than after the others.
  bool settle_clash(const Trial& trial, size_t at) {
    DriverState& victim = *order_[at];
    const bool dead = grade_in(trial, order_, at) == Grade::dead;
    const bool may_move = !inputs_.settings.strict && !std::exchange(victim.moved, true);
    if (!may_move && !dead) return false;
    const size_t culprit = find_culprit(at);
    DriverState& other = *order_[culprit];
    if (may_move && try_first(trial, at)) {
      victim.planned->repairs.push_back(cause::loaded_first{other.planned->request.name});
      return true;
    }
    // An error or an empty list is no clash: the device may merely have been busy.
    if (runner_.unavailable || !dead) return false;

    const int victims_worth = worth_of(victim.platforms_alone);
    const int others_worth = worth_of(trial.outcomes[culprit].result.platforms);
    const bool keep_victim = victims_worth != others_worth
                                 ? victims_worth > others_worth
                                 : victim.planned->candidate < other.planned->candidate;
    const DriverPlan& kept = *(keep_victim ? victim : other).planned;
    DriverState& loser = keep_victim ? other : victim;
    const auto& candidates = inputs_.discovery.drivers;
    const bool twice =
        are_namesakes(candidates[kept.candidate], candidates[loser.planned->candidate]);
    loser.planned->rival = kept.candidate;
    take_out(
        loser, trial, keep_victim ? culprit : at,
        twice ? Finding(cause::superseded{kept.request.name}) : cause::clash{kept.request.name},
        is_entangled({&other, &victim}, 1) ? Ground::shared_name : Ground::died_after_others);
    return true;
  }

  // The last driver of the shortest beginning of the order that spoils the one at `at`.
  size_t find_culprit(size_t at) {
    size_t harmless = 0;
    size_t harmful = at;
    while (harmful - harmless > 1) {
      const size_t middle = (harmless + harmful) / 2;
      LoadOrder order = part_of_order(0, middle);
      order.push_back(order_[at]);
      (grade_in(run_trial(order), order, middle) < order_[at]->alone ? harmful : harmless) = middle;
    }
    return harmful - 1;
  }

  bool try_first(const Trial& before, size_t at) {
    LoadOrder reordered = part_of_order(0, at + 1);
    std::rotate(reordered.begin(), reordered.end() - 1, reordered.end());
    const Trial after = run_trial(reordered);
    if (grade_in(after, reordered, 0) < order_[at]->alone ||
        !is_no_worse(after, reordered, before)) {
      return false;
    }
    std::copy(reordered.begin(), reordered.end(), order_.begin());
    return true;
  }

  // The symbols of the drivers after it would be bound to its libraries, which may show only later.
  bool move_global_driver_last(const Trial& before) {
    for (size_t at = 0; at + 1 < order_.size() && !inputs_.settings.strict; ++at) {
      if (!before.outcomes[at].makes_global || std::exchange(order_[at]->moved, true)) continue;
      LoadOrder reordered = order_;
      const auto place = reordered.begin() + static_cast<std::ptrdiff_t>(at);
      std::rotate(place, place + 1, reordered.end());
      if (!is_no_worse(run_trial(reordered), reordered, before)) continue;
      order_[at]->planned->repairs.push_back(cause::loaded_last{});
      order_ = reordered;
      return true;
    }
    return false;
  }

  bool is_no_worse(const Trial& after, const LoadOrder& reordered, const Trial& before) const {
    for (size_t at = 0; at < reordered.size(); ++at) {
      const auto was_at = std::find(order_.begin(), order_.end(), reordered[at]) - order_.begin();
      if (grade_in(after, reordered, at) < grade_in(before, order_, static_cast<size_t>(was_at))) {
        return false;
      }
    }
    return !after.death;
  }

  // Those that were taken out come last: any of them may yet be loaded.
  void put_in_load_order() {
    std::vector<DriverPlan> ordered;
    for (const DriverState* state : order_) {
      if (!state->is_out) ordered.push_back(*state->planned);
    }
    for (const auto& state : states_) {
      if (state.is_out) ordered.push_back(*state.planned);
    }
    drivers_ = std::move(ordered);
  }

  ChildRunner& runner_;
  const Inputs& inputs_;
  std::vector<DriverPlan>& drivers_;
  const bool thorough_;
  Linker linker_{inputs_.host.library_folders};
  LibraryRepair repair_{runner_, inputs_.host};
  std::vector<DriverState> states_;
  std::string latest_requests_;
  Trial latest_;
  LoadOrder order_;  // the drivers still to be loaded
};

}  // namespace

void rehearse(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& drivers,
              bool thorough) {
  std::make_unique<Planner>(runner, inputs, drivers, thorough)->run();
}

}  // namespace cleat
