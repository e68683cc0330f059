// Rehearses until one child has loaded every driver that has not died, in the final
// order.
#include "guard/rehearsal/planner.h"

#include <algorithm>

#include "base/archive.h"
#include "guard/rehearsal/repair.h"
#include "loader/linker/diagnosis.h"
#include "loader/loading/decisions.h"
#include "os/path.h"

namespace cleat {
namespace {

using Grade = Score::Grade;

// The planner's notes on one driver.
struct Tried {
  const std::string& library() const { return candidate.library; }
  const std::string& label() const { return candidate.label; }

  size_t number;
  const Candidate& candidate;
  PlanEntry& entry;
  std::string soname;
  std::optional<Grade> alone{};
  Grade together = Grade::dead;   // in the latest trial that it and its neighbours survived
  DriverRun outcome{};            // the latest in which it got through its listing
  Strings libraries{};            // that it has been seen to load
  bool is_out = false;            // of the rehearsal
  bool is_plainly_empty = false;  // nothing suggests that it would do better in another trial
  bool examined = false;
  bool misses_library = false;
  bool retried = false;
  bool moved = false;
};

using LoadOrder = std::vector<Tried*>;

size_t place_of(const LoadOrder& order, const Tried& driver) {
  return static_cast<size_t>(std::ranges::find(order, &driver) - order.begin());
}

LoadOrder without(LoadOrder order, const Tried& driver) {
  std::erase(order, &driver);
  return order;
}

LoadOrder with_first(const LoadOrder& order, Tried& driver) {
  LoadOrder reordered = without(order, driver);
  reordered.insert(reordered.begin(), &driver);
  return reordered;
}

// In a clash, a GPU counts for more than another device, and that for more than none.
int worth_of(const Tried& driver) {
  if (has_gpu(driver.outcome.result.platforms)) return 2;
  return device_count(driver.outcome.result.platforms) > 0 ? 1 : 0;
}

// A driver's plug-ins name it by its soname. If an earlier driver has the same one, they run on
// that driver's code, which corrupts memory without always crashing.
bool is_entangled(const LoadOrder& order, size_t at) {
  const Tried& driver = *order[at];
  const auto has_its_name = [&](const Tried* other) { return other->soname == driver.soname; };
  const auto needs_it = [&](const std::string& library) {
    return !os::is_same_file(library, driver.library()) &&
           contains(read_binary(library, Detail::linking)->needed, driver.soname);
  };
  return std::ranges::any_of(std::span(order).first(at), has_its_name) &&
         std::ranges::any_of(driver.libraries, needs_it);
}

Grade grade_in(const ChildReport& report, const LoadOrder& order, size_t at) {
  return is_entangled(order, at) ? Grade::dead : score_of(report, at).grade;
}

void record(Tried& driver, const DriverRun& outcome) {
  PlanEntry& entry = driver.entry;
  entry.was_rehearsed = true;
  entry.milliseconds = outcome.milliseconds;
  const Findings earlier = std::exchange(entry.result, outcome.result).notes;
  entry.result.notes.insert(entry.result.notes.begin(), earlier.begin(), earlier.end());
}

// The one that died in the trial. If Cleat merely lost track of the child, it stays unrehearsed.
void take_out_dead(const ChildReport& report, const LoadOrder& order) {
  const Death& death = *report.death;
  Tried& driver = *order[death.driver];
  driver.is_out = true;
  if (death.kind == Death::Kind::lost) return;
  record(driver, report.drivers[death.driver]);
  driver.entry.fault = death.finding;
  driver.entry.fault_needs_others = death.drivers_opened > 1;
}

// At once, so that no later child waits for the same driver.
bool take_out_if_stuck(const ChildReport& report, const LoadOrder& order) {
  if (!report.death || (report.death->kind != Death::Kind::lost && !report.death->is_hang())) {
    return false;
  }
  take_out_dead(report, order);
  return true;
}

class Planner {
 public:
  Planner(ChildRunner& runner, const Inputs& inputs, Plan& plan, bool thorough)
      : runner_(runner), inputs_(inputs), plan_(plan), thorough_(thorough) {
    for (size_t at = 0; at < plan.size(); ++at) {
      const Candidate& driver = inputs.discovery.drivers[at];
      if (is_unregistered(driver) || refusal_of(driver, inputs.rules)) continue;
      tried_.push_back(
          {at, driver, plan[at], read_binary(driver.library, Detail::linking)->soname});
    }
    for (auto& driver : tried_) order_.push_back(&driver);
  }

  // Every change takes a driver out or uses up one of its remedies, so this ends.
  void run() {
    while (!order_.empty() && !runner_.has_stopped()) {
      const LoadOrder order = order_;
      const ChildReport report = run_trial(order);
      if (runner_.has_stopped()) break;
      if (report.death) {
        settle_death(report, order);
        if (order[report.death->driver]->is_out) screen(order, report.death->driver + 1);
      } else if (!improve(report) && !runner_.has_stopped()) {
        for (size_t at = 0; at < order.size(); ++at) record(*order[at], report.drivers[at]);
        break;
      }
      std::erase_if(order_, [](const Tried* driver) { return driver->is_out; });
    }

    // The others come last: any of them may yet be loaded.
    for (auto& entry : plan_) entry.position = order_.size();
    std::vector<size_t> loadable;
    for (const Tried* driver : order_) {
      driver->entry.position = loadable.size();
      loadable.push_back(driver->number);
    }
    if (!runner_.has_stopped()) rehearse_adoptable(runner_, inputs_, plan_, std::move(loadable));
  }

 private:
  ChildReport run_trial(const LoadOrder& order) {
    std::vector<LoadRequest> requests;
    for (const Tried* driver : order) {
      requests.push_back(rehearsal_request(driver->candidate, driver->entry));
    }
    // The trial that shows a remedy to work is often the final one too.
    const std::string earlier = std::exchange(latest_requests_, encode(requests));
    if (earlier == latest_requests_ && !latest_.death) return latest_;
    const ChildReport& report = latest_ = runner_.run(requests, {.is_rehearsal = true});
    for (size_t at = 0; at < order.size(); ++at) {
      for (const auto& library : report.drivers[at].libraries) {
        add_once(order[at]->libraries, library);
      }
    }
    return report;
  }

  // Notes how each did in a trial without a death, and leaves out those that a rule will deny.
  bool take_stock(const ChildReport& report, const LoadOrder& order) {
    bool changed = false;
    for (size_t at = 0; at < order.size(); ++at) {
      Tried& driver = *order[at];
      driver.together = grade_in(report, order, at);
      if (driver.together >= driver.alone) driver.outcome = report.drivers[at];
      if (forecast_denial(inputs_.rules, driver.library(), report.drivers[at].result.platforms)) {
        record(driver, report.drivers[at]);
        changed = driver.is_out = true;
      }
    }
    return changed;
  }

  // Deaths

  void settle_death(const ChildReport& report, const LoadOrder& order) {
    if (take_out_if_stuck(report, order)) return;
    Tried& victim = *order[report.death->driver];
    if (examine_alone(victim, Grade::dead, false) || !std::exchange(victim.retried, true)) return;
    const LoadOrder present(order.begin(),
                            order.begin() + static_cast<ptrdiff_t>(report.death->drivers_opened));
    if (present.size() == 1) return take_out_dead(report, order);
    const LoadOrder others = without(present, victim);
    const ChildReport baseline = run_trial(others);
    if (baseline.death) return settle_death(baseline, others);
    if (!runner_.has_stopped() && !take_stock(baseline, others)) {
      settle_clash(victim, present, Grade::dead, report.death->stage >= Stage::count);
    }
  }

  // After one death, finds the others without loading the healthy drivers again for each.
  void screen(const LoadOrder& order, size_t from) {
    while (from < order.size() && !runner_.has_stopped()) {
      const LoadOrder rest(order.begin() + static_cast<ptrdiff_t>(from), order.end());
      if (std::ranges::any_of(rest, &Tried::is_out)) return;
      const ChildReport report = run_trial(rest);
      if (!report.death) return;
      if (!take_out_if_stuck(report, rest)) {
        examine_alone(*rest[report.death->driver], Grade::dead, false);
      }
      from += report.death->driver + 1;
    }
  }

  // Finds how the driver does by itself. True if that has repaired it, or taken it out.
  bool examine_alone(Tried& driver, Grade seen, bool as_if_alone) {
    if (driver.alone) return false;
    std::optional<ChildReport> report;
    // A death is always looked at twice: something else may have killed the child.
    if (seen == Grade::dead || (seen != Grade::has_device && !as_if_alone)) {
      report = run_trial({&driver});
    }
    driver.alone = report ? score_of(*report, 0).grade : seen;
    if (report &&
        (report->death ? take_out_if_stuck(*report, {&driver}) : take_stock(*report, {&driver}))) {
      return true;
    }
    LoadRequest request = rehearsal_request(driver.candidate, driver.entry);
    if (!inputs_.settings.strict && !std::exchange(driver.examined, true) &&
        repair_.attempt(*driver.alone, driver.is_plainly_empty && !driver.misses_library, request,
                        driver.entry.result.notes)) {
      driver.entry.preloads = request.preloads;
      driver.alone.reset();
      return true;
    }
    if (!report || !report->death) return false;
    if (auto cause = predict_load_failure(driver.library(), linker_, os::Confinement::none)) {
      driver.entry.result.notes.push_back(std::move(cause));
    }
    take_out_dead(*report, {&driver});
    return true;
  }

  // Trials in which no driver died

  bool improve(const ChildReport& report) {
    if (take_stock(report, order_)) return true;
    for (size_t at = 0; at < order_.size(); ++at) {
      if (improve_one(report, at)) return true;
    }
    return move_global_driver_last(report);
  }

  bool improve_one(const ChildReport& report, size_t at) {
    Tried& driver = *order_[at];
    const DriverResult& result = report.drivers[at].result;
    for (const auto& note : result.notes) {
      driver.misses_library = driver.misses_library || note.cause == Cause::could_not_open;
    }
    if (!driver.alone) driver.is_plainly_empty = is_empty_for_itself(report, at);
    // The first driver has started before any other is opened.
    const bool was_alone = order_.size() == 1 || (at == 0 && result.platforms.empty());
    if (examine_alone(driver, score_of(report, at).grade, was_alone || driver.is_plainly_empty)) {
      return true;
    }
    driver.together = grade_in(report, order_, at);
    return order_.size() > 1 && *driver.alone > driver.together &&
           settle_clash(driver, order_, driver.together, !result.platforms.empty());
  }

  // Whether it would get other files by itself, since an earlier driver has taken their names.
  bool gets_other_files(const ChildReport& report, size_t at) {
    if (is_entangled(order_, at)) return true;
    const auto closure = linker_.closure(order_[at]->library());
    const Strings folders = own_folders(order_[at]->library(), os::Confinement::none);
    for (size_t earlier = 0; earlier < at; ++earlier) {
      for (const auto& taken : report.drivers[earlier].libraries) {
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
  bool is_empty_for_itself(const ChildReport& report, size_t at) {
    const auto has_device = [](const DriverRun& outcome) {
      return device_count(outcome.result.platforms) != 0;
    };
    return !thorough_ && answered_without_device(report.drivers[at].result) &&
           std::ranges::any_of(report.drivers, has_device) && !gets_other_files(report, at);
  }

  // The symbols of the drivers after it would be bound to its libraries, which may show only later.
  bool move_global_driver_last(const ChildReport& before) {
    for (size_t at = 0; at + 1 < order_.size() && !inputs_.settings.strict; ++at) {
      Tried& driver = *order_[at];
      if (!before.drivers[at].makes_global || std::exchange(driver.moved, true)) continue;
      LoadOrder reordered = without(order_, driver);
      reordered.push_back(&driver);
      if (!is_no_worse(reordered)) continue;
      driver.entry.repairs.push_back(cause::loaded_last{});
      order_ = reordered;
      return true;
    }
    return false;
  }

  // Clashes

  // `victim` does better alone than among `present`. False if nothing has changed.
  bool settle_clash(Tried& victim, const LoadOrder& present, Grade grade, bool in_listing) {
    const bool may_move = !inputs_.settings.strict && !std::exchange(victim.moved, true);
    if (!may_move && grade != Grade::dead) return false;
    Tried& culprit = find_culprit(victim, present);
    if (may_move && move_first(victim, culprit, present, in_listing)) return true;
    // An error or an empty list is no clash: the device may merely have been busy.
    if (runner_.has_stopped() || grade != Grade::dead) return false;

    const bool keeps_victim = worth_of(victim) != worth_of(culprit)
                                  ? worth_of(victim) > worth_of(culprit)
                                  : victim.number < culprit.number;
    const Tried& kept = keeps_victim ? victim : culprit;
    Tried& loser = keeps_victim ? culprit : victim;
    loser.is_out = true;
    record(loser, loser.outcome);
    PlanEntry& entry = loser.entry;
    entry.fault = are_namesakes(kept.candidate, loser.candidate)
                      ? Finding(cause::superseded{kept.label()})
                      : cause::clash{kept.label()};
    entry.fault_needs_others = true;
    entry.rivals = {kept.number};
    entry.shares_soname = is_entangled({&culprit, &victim}, 1);
    return true;
  }

  // Finds the culprit: the last driver of the shortest run of earlier ones that breaks the victim.
  Tried& find_culprit(Tried& victim, const LoadOrder& present) {
    const LoadOrder others = without(present, victim);
    size_t harmless = 0;
    size_t harmful = others.size();
    while (harmful - harmless > 1) {
      const size_t middle = (harmless + harmful) / 2;
      LoadOrder order(others.begin(), others.begin() + static_cast<ptrdiff_t>(middle));
      const size_t at = std::min(place_of(present, victim), middle);
      order.insert(order.begin() + static_cast<ptrdiff_t>(at), &victim);
      (grade_in(run_trial(order), order, at) < victim.alone ? harmful : harmless) = middle;
    }
    return *others[harmful - 1];
  }

  // Listing it at once is the last resort: that is when a driver may make its libraries global.
  bool move_first(Tried& victim, const Tried& culprit, const LoadOrder& present, bool in_listing) {
    const LoadOrder reordered = with_first(present, victim);
    PlanEntry& entry = victim.entry;
    const Grade before = std::exchange(victim.together, *victim.alone);
    if (reordered != present && is_no_worse(reordered)) {
      entry.repairs.push_back(cause::loaded_first{culprit.label()});
    } else if (entry.lists_at_once = in_listing; in_listing && is_no_worse(reordered)) {
      entry.repairs.push_back(cause::listed_first{culprit.label()});
    } else {
      entry.lists_at_once = false;
      victim.together = before;
      return false;
    }
    order_ = with_first(order_, victim);
    return true;
  }

  bool is_no_worse(const LoadOrder& order) {
    const ChildReport report = run_trial(order);
    for (size_t at = 0; at < order.size(); ++at) {
      if (grade_in(report, order, at) < order[at]->together) return false;
    }
    return !report.death && !runner_.has_stopped();
  }

  ChildRunner& runner_;
  const Inputs& inputs_;
  Plan& plan_;
  const bool thorough_;
  Linker linker_{inputs_.host.library_folders};
  LibraryRepair repair_{runner_, inputs_.host, thorough_};
  std::vector<Tried> tried_;
  std::string latest_requests_;
  ChildReport latest_;
  LoadOrder order_;  // the drivers still to be loaded
};

}  // namespace

LoadRequest rehearsal_request(const Candidate& driver, const PlanEntry& entry) {
  LoadRequest request = plain_request(driver);
  request.preloads = entry.preloads;
  request.lists_at_once = entry.lists_at_once;
  return request;
}

Plan rehearse(ChildRunner& runner, const Inputs& inputs, bool thorough) {
  Plan plan(inputs.discovery.drivers.size());
  // On the heap, for a thread with a small stack.
  std::make_unique<Planner>(runner, inputs, plan, thorough)->run();
  return plan;
}

}  // namespace cleat
