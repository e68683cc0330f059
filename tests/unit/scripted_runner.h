// Drivers as functions, and a runner that "loads" them without any process.
#pragma once

#include <gmock/gmock.h>

#include "rehearsal/child/runner.h"

namespace cleat {

enum class Fate : uint8_t { gpu, cpu, empty, error, crash, hang };
// Given the names of the drivers that were loaded before it.
using Behaviour = std::function<Fate(const Strings& earlier)>;

inline Behaviour always(Fate fate) {
  return [fate](const Strings& /*earlier*/) { return fate; };
}

inline Behaviour after(const std::string& other, Fate fate, Fate otherwise = Fate::cpu) {
  return [=](const Strings& earlier) { return contains(earlier, other) ? fate : otherwise; };
}

struct ScriptedRunner : ChildRunner {
  Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) override {
    if (options.in_copy && !can_copy) return {std::vector<Outcome>(drivers.size()), {}, {}};
    in_copy = options.in_copy;
    Trial trial{std::vector<Outcome>(drivers.size()), {}, {}};
    if (trials++ >= most_trials) unavailable = cause::no_child{"refused"};
    Strings earlier;
    for (size_t at = 0; at < drivers.size() && !unavailable && !trial.death; ++at, ++loads) {
      act(behaviours.at(drivers[at].name)(earlier), trial, at);
      earlier.push_back(drivers[at].name);
    }
    return trial;
  }

  static void act(Fate fate, Trial& trial, size_t at) {
    if (fate == Fate::crash) {
      trial.death = {
          at, {}, cause::crashed{.call = "call", .words = "", .signal = "SIGSEGV"}, "call"};
    } else if (fate == Fate::hang) {
      trial.death = {at, {}, cause::hung{.call = "call", .words = "", .milliseconds = "1"}, "call"};
    } else {
      trial.outcomes[at] = outcome_of(fate);
    }
  }

  static Outcome outcome_of(Fate fate) {
    Outcome outcome;
    outcome.finished = true;
    if (fate == Fate::error) {
      outcome.result.failure = cause::driver_error{.call = "call", .code = "-6"};
      return outcome;
    }
    PlatformInfo& platform = outcome.result.platforms.emplace_back();
    if (fate == Fate::empty) return outcome;
    platform.devices.emplace_back().type = fate == Fate::gpu ? 4 : 2;
    platform.counts = {fate == Fate::gpu ? 1U : 0U, fate == Fate::cpu ? 1U : 0U, 1};
    return outcome;
  }

  std::map<std::string, Behaviour> behaviours;
  bool can_copy = true;
  bool in_copy = false;  // of the latest trial
  size_t trials = 0;
  size_t loads = 0;
  size_t most_trials = SIZE_MAX;
};

}  // namespace cleat
