#include "rehearsal/planner.h"

#include <algorithm>

#include "discovery/selection.h"
#include "linker/diagnosis.h"
#include "rehearsal/repair.h"

namespace cleat {
namespace {

using Grade = Score::Grade;

struct Actor {
  Verdict* verdict;
  std::string soname;
  std::optional<Grade> alone{};
  bool examined = false;
  bool moved = false;
};

using Cast = std::vector<Actor*>;

class Planner {
 public:
  Planner(Stage& stage, std::vector<Verdict>& verdicts)
      : stage_(stage), survey_(stage.survey()), verdicts_(verdicts) {
    for (auto& verdict : verdicts) {
      actors_.push_back({&verdict, read_binary(verdict.request.library, Detail::linking)->soname});
    }
    for (auto& actor : actors_) {
      if (!actor.verdict->withheld) cast_.push_back(&actor);
    }
  }

  // Every change withholds a driver or uses up one of its remedies, so this ends.
  void run() {
    while (!cast_.empty()) {
      const Trial trial = perform(cast_);
      if (stage_.unavailable()) break;
      const bool changed =
          drop_hung(trial) || drop_denied(trial) || mend_one(trial) || drop_empty(trial);
      if (stage_.unavailable()) break;
      if (!changed) {
        for (size_t at = 0; at < cast_.size(); ++at) {
          record(*cast_[at]->verdict, trial.outcomes[at]);
        }
        break;
      }
      std::erase_if(cast_, [](const Actor* actor) { return bool{actor->verdict->withheld}; });
    }
    put_in_load_order();
  }

 private:
  Trial perform(const Cast& cast) {
    std::vector<LoadRequest> requests;
    for (const Actor* actor : cast) requests.push_back(actor->verdict->request);
    return stage_.run(requests);
  }

  Cast first_of_cast(size_t count) const {
    return {cast_.begin(), cast_.begin() + static_cast<std::ptrdiff_t>(count)};
  }

  // A driver's plug-ins name it by its soname. If an earlier driver has the same one, they run
  // on that driver's code, which corrupts memory without always crashing.
  static bool is_entangled(const Cast& cast, size_t at, const Outcome& outcome) {
    const Actor& actor = *cast[at];
    const auto is_namesake = [&](const Actor* other) { return other->soname == actor.soname; };
    const auto needs_it = [&](const std::string& library) {
      return library != actor.verdict->request.library &&
             contains(read_binary(library, Detail::linking)->needed, actor.soname);
    };
    return std::any_of(cast.begin(), cast.begin() + static_cast<std::ptrdiff_t>(at), is_namesake) &&
           std::any_of(outcome.libraries.begin(), outcome.libraries.end(), needs_it);
  }

  static Grade grade_in(const Trial& trial, const Cast& cast, size_t at) {
    return is_entangled(cast, at, trial.outcomes[at]) ? Grade::dead : score_of(trial, at).grade;
  }

  Grade grade_after(Cast cast, Actor* actor) {
    cast.push_back(actor);
    return grade_in(perform(cast), cast, cast.size() - 1);
  }

  static void record(Verdict& verdict, const Outcome& outcome) {
    verdict.rehearsed = true;
    verdict.failure = outcome.failure;
    verdict.output = outcome.output;
    verdict.platforms = outcome.platforms;
  }

  bool withhold(const Trial& trial, size_t at, const Finding& reason) {
    record(*cast_[at]->verdict, trial.outcomes[at]);
    cast_[at]->verdict->withheld = reason;
    return true;
  }

  // First of all, so that no later child waits for the same driver.
  bool drop_hung(const Trial& trial) {
    return trial.death && trial.death->hang &&
           withhold(trial, trial.death->driver, trial.death->finding);
  }

  bool drop_denied(const Trial& trial) {
    bool changed = false;
    for (size_t at = 0; at < cast_.size(); ++at) {
      const auto& library = cast_[at]->verdict->request.library;
      if (const auto denied = denial(survey_.rules, library, trial.outcomes[at].platforms)) {
        changed = withhold(trial, at, denied);
      }
    }
    return changed;
  }

  bool drop_empty(const Trial& trial) {
    bool changed = false;
    for (size_t at = 0; survey_.settings.skip_empty && at < cast_.size(); ++at) {
      const Outcome& outcome = trial.outcomes[at];
      // One that did not even open was never asked, and may open in the application.
      const bool asked = !outcome.failure || outcome.failure.cause == Cause::no_platform ||
                         outcome.failure.cause == Cause::driver_error;
      if (asked && device_count(outcome.platforms) == 0) {
        changed = withhold(trial, at, {Cause::no_device_not_loaded, {}});
      }
    }
    return changed;
  }

  bool mend_one(const Trial& trial) {
    const size_t reached = trial.death ? trial.death->driver + 1 : cast_.size();
    for (size_t at = 0; at < reached; ++at) {
      if (mend(trial, at)) return true;
    }
    return false;
  }

  bool needs_trial_alone(const Trial& trial, size_t at) const {
    return at > 0 && !cast_[at]->alone && grade_in(trial, cast_, at) != Grade::has_device;
  }

  // Machines commonly have several drivers without a device, and each takes a child to confirm.
  void start_next_trial_alone(const Trial& trial, size_t at) {
    while (++at < cast_.size() && trial.outcomes[at].finished) {
      if (needs_trial_alone(trial, at)) return stage_.start_ahead(cast_[at]->verdict->request);
    }
  }

  bool mend(const Trial& trial, size_t at) {
    Actor& actor = *cast_[at];
    const Grade together = grade_in(trial, cast_, at);
    if (needs_trial_alone(trial, at)) {
      start_next_trial_alone(trial, at);
      actor.alone = grade_after({}, &actor);
    }
    if (!actor.alone) actor.alone = together;
    if (!survey_.settings.strict && !std::exchange(actor.examined, true) &&
        repair_.attempt(*actor.alone, *actor.verdict)) {
      actor.alone.reset();
      return true;
    }
    if (at > 0 && *actor.alone > together) return settle_clash(trial, at);
    return trial.death && trial.death->driver == at && withhold_dead(trial, at);
  }

  bool withhold_dead(const Trial& trial, size_t at) {
    Verdict& verdict = *cast_[at]->verdict;
    Linker linker(survey_.host.library_folders);
    if (auto cause = predict_load_failure(verdict.request.library, linker)) {
      verdict.notes.push_back(std::move(cause));
    }
    return withhold(trial, at, trial.death->finding);
  }

  // The driver at `at` does better alone than after the others.
  bool settle_clash(const Trial& trial, size_t at) {
    const size_t culprit = find_culprit(at);
    Verdict& victim = *cast_[at]->verdict;
    const Verdict& other = *cast_[culprit]->verdict;
    if (!survey_.settings.strict && !std::exchange(cast_[at]->moved, true) &&
        try_first(trial, at)) {
      victim.repairs.push_back({Cause::loaded_first, {other.request.name}});
      return true;
    }
    if (stage_.unavailable()) return false;
    // A driver without a device never displaces one that has some.
    const bool victim_works = cast_[at]->alone == Grade::has_device;
    const bool keep_victim = victim_works != score_of(trial, culprit).has_device()
                                 ? victim_works
                                 : victim.candidate < other.candidate;
    const Verdict& kept = keep_victim ? victim : other;
    const size_t loser = keep_victim ? culprit : at;
    cast_[loser]->verdict->rival = kept.candidate;
    const auto& candidates = survey_.discovery.drivers;
    const bool same = are_namesakes(candidates[victim.candidate], candidates[other.candidate]);
    return withhold(trial, loser, {same ? Cause::superseded : Cause::clash, {kept.request.name}});
  }

  // The last driver of the shortest beginning of the cast that spoils the one at `at`.
  size_t find_culprit(size_t at) {
    size_t harmless = 0;
    size_t harmful = at;
    while (harmful - harmless > 1) {
      const size_t middle = (harmless + harmful) / 2;
      const bool spoiled = grade_after(first_of_cast(middle), cast_[at]) < cast_[at]->alone;
      (spoiled ? harmful : harmless) = middle;
    }
    return harmful - 1;
  }

  bool try_first(const Trial& before, size_t at) {
    Cast reordered = first_of_cast(at + 1);
    std::rotate(reordered.begin(), reordered.end() - 1, reordered.end());
    const Trial after = perform(reordered);
    if (after.death || grade_in(after, reordered, 0) < cast_[at]->alone) return false;
    for (size_t other = 0; other < at; ++other) {
      if (grade_in(after, reordered, other + 1) < grade_in(before, cast_, other)) return false;
    }
    std::copy(reordered.begin(), reordered.end(), cast_.begin());
    return true;
  }

  // The withheld come last: one may yet be loaded, if its rival cannot be.
  void put_in_load_order() {
    std::vector<Verdict> ordered;
    for (const Actor* actor : cast_) {
      if (!actor->verdict->withheld) ordered.push_back(*actor->verdict);
    }
    for (const auto& verdict : verdicts_) {
      if (verdict.withheld) ordered.push_back(verdict);
    }
    verdicts_ = std::move(ordered);
  }

  Stage& stage_;
  const Survey& survey_;
  std::vector<Verdict>& verdicts_;
  LibraryRepair repair_{stage_};
  std::vector<Actor> actors_;
  Cast cast_;  // the drivers still to be loaded, in order
};

}  // namespace

void rehearse(Stage& stage, std::vector<Verdict>& verdicts) { Planner(stage, verdicts).run(); }

}  // namespace cleat
