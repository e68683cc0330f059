#include "rehearsal/plan.h"

#include <algorithm>

#include "discovery/discovery.h"
#include "linker/diagnosis.h"
#include "rehearsal/repair.h"

namespace cleat {
namespace {

using Grade = Score::Grade;

struct DriverState {
  DriverPlan* planned;
  std::string soname;
  std::optional<Grade> alone{};
  bool examined = false;
  bool moved = false;
};

using LoadOrder = std::vector<DriverState*>;

class Planner {
 public:
  Planner(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& driver_plans)
      : runner_(runner), inputs_(inputs), driver_plans_(driver_plans) {
    for (auto& planned : driver_plans) {
      states_.push_back({&planned, read_binary(planned.request.library, Detail::linking)->soname});
    }
    for (auto& state : states_) {
      if (!state.planned->withheld) order_.push_back(&state);
    }
  }

  // Every change withholds a driver or uses up one of its remedies, so this ends.
  void run() {
    while (!order_.empty()) {
      const Trial trial = run_trial(order_);
      if (runner_.unavailable) break;
      const bool changed =
          drop_hung(trial) || drop_denied(trial) || fix_one(trial) || drop_empty(trial);
      if (runner_.unavailable) break;
      if (!changed) {
        for (size_t at = 0; at < order_.size(); ++at) {
          record(*order_[at]->planned, trial.outcomes[at]);
        }
        break;
      }
      std::erase_if(order_,
                    [](const DriverState* state) { return bool{state->planned->withheld}; });
    }
    put_in_load_order();
  }

 private:
  Trial run_trial(const LoadOrder& order) {
    std::vector<LoadRequest> requests;
    for (const DriverState* state : order) requests.push_back(state->planned->request);
    return runner_.run(requests, {});
  }

  LoadOrder first_of_order(size_t count) const {
    return {order_.begin(), order_.begin() + static_cast<std::ptrdiff_t>(count)};
  }

  // A driver's plug-ins name it by its soname. If an earlier driver has the same one, they run
  // on that driver's code, which corrupts memory without always crashing.
  static bool is_entangled(const LoadOrder& order, size_t at, const Outcome& outcome) {
    const DriverState& state = *order[at];
    const auto is_namesake = [&](const DriverState* other) {
      return other->soname == state.soname;
    };
    const auto needs_it = [&](const std::string& library) {
      return library != state.planned->request.library &&
             contains(read_binary(library, Detail::linking)->needed, state.soname);
    };
    return std::any_of(order.begin(), order.begin() + static_cast<std::ptrdiff_t>(at),
                       is_namesake) &&
           std::any_of(outcome.libraries.begin(), outcome.libraries.end(), needs_it);
  }

  static Grade grade_in(const Trial& trial, const LoadOrder& order, size_t at) {
    return is_entangled(order, at, trial.outcomes[at]) ? Grade::dead : score_of(trial, at).grade;
  }

  Grade grade_after(LoadOrder order, DriverState* state) {
    order.push_back(state);
    return grade_in(run_trial(order), order, order.size() - 1);
  }

  static void record(DriverPlan& planned, const Outcome& outcome) {
    planned.rehearsed = true;
    const Findings earlier = std::exchange(planned.result, outcome.result).notes;
    planned.result.notes.insert(planned.result.notes.begin(), earlier.begin(), earlier.end());
  }

  bool withhold(const Trial& trial, size_t at, const Finding& reason) {
    record(*order_[at]->planned, trial.outcomes[at]);
    order_[at]->planned->withheld = reason;
    return true;
  }

  // First of all, so that no later child waits for the same driver.
  bool drop_hung(const Trial& trial) {
    return trial.death && trial.death->hang &&
           withhold(trial, trial.death->driver, trial.death->finding);
  }

  bool drop_denied(const Trial& trial) {
    bool changed = false;
    for (size_t at = 0; at < order_.size(); ++at) {
      const auto& library = order_[at]->planned->request.library;
      if (const auto denied = denial(inputs_.rules, library, trial.outcomes[at].result.platforms)) {
        changed = withhold(trial, at, denied);
      }
    }
    return changed;
  }

  bool drop_empty(const Trial& trial) {
    bool changed = false;
    for (size_t at = 0; inputs_.settings.skip_empty && at < order_.size(); ++at) {
      const Outcome& outcome = trial.outcomes[at];
      // One that did not even open was never asked, and may open in the application.
      const bool asked = !outcome.result.failure ||
                         outcome.result.failure.cause == Cause::no_platform ||
                         outcome.result.failure.cause == Cause::driver_error;
      if (asked && device_count(outcome.result.platforms) == 0) {
        changed = withhold(trial, at, cause::no_device_not_loaded{});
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

  bool needs_trial_alone(const Trial& trial, size_t at) const {
    return at > 0 && !order_[at]->alone && grade_in(trial, order_, at) != Grade::has_device;
  }

  // Machines commonly have several drivers without a device, and each takes a child to confirm.
  void start_next_trial_alone(const Trial& trial, size_t at) {
    while (++at < order_.size() && trial.outcomes[at].finished) {
      if (needs_trial_alone(trial, at)) return runner_.start_ahead(order_[at]->planned->request);
    }
  }

  bool fix(const Trial& trial, size_t at) {
    DriverState& state = *order_[at];
    const Grade together = grade_in(trial, order_, at);
    if (needs_trial_alone(trial, at)) {
      start_next_trial_alone(trial, at);
      state.alone = grade_after({}, &state);
    }
    if (!state.alone) state.alone = together;
    if (!inputs_.settings.strict && !std::exchange(state.examined, true) &&
        repair_.attempt(*state.alone, *state.planned)) {
      state.alone.reset();
      return true;
    }
    if (at > 0 && *state.alone > together) return settle_clash(trial, at);
    return trial.death && trial.death->driver == at && withhold_dead(trial, at);
  }

  bool withhold_dead(const Trial& trial, size_t at) {
    DriverPlan& planned = *order_[at]->planned;
    Linker linker(inputs_.host.library_folders);
    if (auto cause = predict_load_failure(planned.request.library, linker)) {
      planned.result.notes.push_back(std::move(cause));
    }
    return withhold(trial, at, trial.death->finding);
  }

  // The driver at `at` does better alone than after the others.
  bool settle_clash(const Trial& trial, size_t at) {
    const size_t culprit = find_culprit(at);
    DriverPlan& victim = *order_[at]->planned;
    const DriverPlan& other = *order_[culprit]->planned;
    if (!inputs_.settings.strict && !std::exchange(order_[at]->moved, true) &&
        try_first(trial, at)) {
      victim.repairs.push_back(cause::loaded_first{other.request.name});
      return true;
    }
    if (runner_.unavailable) return false;
    // A driver without a device never displaces one that has some.
    const bool victim_works = order_[at]->alone == Grade::has_device;
    const bool keep_victim = victim_works != score_of(trial, culprit).has_device()
                                 ? victim_works
                                 : victim.candidate < other.candidate;
    const DriverPlan& kept = keep_victim ? victim : other;
    const size_t loser = keep_victim ? culprit : at;
    order_[loser]->planned->rival = kept.candidate;
    const auto& candidates = inputs_.discovery.drivers;
    const bool same = are_namesakes(candidates[victim.candidate], candidates[other.candidate]);
    if (same) return withhold(trial, loser, cause::superseded{kept.request.name});
    return withhold(trial, loser, cause::clash{kept.request.name});
  }

  // The last driver of the shortest beginning of the order that spoils the one at `at`.
  size_t find_culprit(size_t at) {
    size_t harmless = 0;
    size_t harmful = at;
    while (harmful - harmless > 1) {
      const size_t middle = (harmless + harmful) / 2;
      const bool spoiled = grade_after(first_of_order(middle), order_[at]) < order_[at]->alone;
      (spoiled ? harmful : harmless) = middle;
    }
    return harmful - 1;
  }

  bool try_first(const Trial& before, size_t at) {
    LoadOrder reordered = first_of_order(at + 1);
    std::rotate(reordered.begin(), reordered.end() - 1, reordered.end());
    const Trial after = run_trial(reordered);
    if (after.death || grade_in(after, reordered, 0) < order_[at]->alone) return false;
    for (size_t other = 0; other < at; ++other) {
      if (grade_in(after, reordered, other + 1) < grade_in(before, order_, other)) return false;
    }
    std::copy(reordered.begin(), reordered.end(), order_.begin());
    return true;
  }

  // The withheld come last: one may yet be loaded, if its rival cannot be.
  void put_in_load_order() {
    std::vector<DriverPlan> ordered;
    for (const DriverState* state : order_) {
      if (!state->planned->withheld) ordered.push_back(*state->planned);
    }
    for (const auto& planned : driver_plans_) {
      if (planned.withheld) ordered.push_back(planned);
    }
    driver_plans_ = std::move(ordered);
  }

  ChildRunner& runner_;
  const Inputs& inputs_;
  std::vector<DriverPlan>& driver_plans_;
  LibraryRepair repair_{runner_, inputs_.host};
  std::vector<DriverState> states_;
  LoadOrder order_;  // the drivers still to be loaded, in order
};

}  // namespace

void rehearse(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& driver_plans) {
  Planner(runner, inputs, driver_plans).run();
}

}  // namespace cleat
