// Drivers as functions, and a runner that "loads" them without any process.
#pragma once

#include <gmock/gmock.h>

#include "loader/loading/survey.h"
#include "guard/trials/runner.h"

namespace cleat {

enum class Fate : uint8_t { gpu, cpu, empty, error, crash, hang, kill };

// What a driver sees of its process at a step: when it starts, and when its devices are counted.
struct Moment {
  Stage stage;
  Strings others;  // that have been opened
  Venue venue;
  os::Binding binding;
};
using Behaviour = std::function<Fate(const Moment&)>;

inline Behaviour always(Fate fate) {
  return [fate](const Moment& /*moment*/) { return fate; };
}

// Only if the other was loaded first.
inline Behaviour after(const std::string& other, Fate fate, Fate otherwise = Fate::cpu) {
  return [=, came_later = false](const Moment& moment) mutable {
    if (moment.stage == Stage::start) came_later = contains(moment.others, other);
    return came_later ? fate : otherwise;
  };
}

inline Behaviour listing_beside(const std::string& other, Fate fate) {
  return [=](const Moment& moment) {
    return moment.stage == Stage::count && contains(moment.others, other) ? fate : Fate::cpu;
  };
}

inline Behaviour first_listing_beside(const std::string& other, Fate fate) {
  return [=, first = std::optional<Fate>()](const Moment& moment) mutable {
    if (moment.stage == Stage::start) first.reset();
    if (moment.stage == Stage::count && !first) first = listing_beside(other, fate)(moment);
    return first.value_or(Fate::cpu);
  };
}

inline Finding crash_in(const std::string& call, const char* signal = "SIGSEGV") {
  return cause::crashed{.call = call, .words = "", .signal = signal};
}

inline Finding hang_in(const std::string& call) {
  return cause::hung{.call = call, .words = "", .milliseconds = "1"};
}

inline DriverResult result_of(Fate fate, size_t devices = 1) {
  if (fate == Fate::error) return {cause::driver_error{.call = "call", .code = "-6"}};
  DriverResult result;
  PlatformInfo& platform = result.platforms.emplace_back();
  for (size_t at = 0; fate != Fate::empty && at < devices; ++at) {
    platform.devices.emplace_back().type = fate == Fate::gpu ? 4 : 2;
    ++(fate == Fate::gpu ? platform.counts.gpus : platform.counts.cpus);
    ++platform.counts.all;
  }
  return result;
}

inline Inputs inputs_with(const Strings& drivers) {
  Inputs inputs;
  for (const auto& name : drivers) {
    inputs.discovery.drivers.push_back(candidate_from_name("test", name));
  }
  return inputs;
}

struct ScriptedRunner : TrialRunner {
  Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) override {
    Trial trial{std::vector<Outcome>(drivers.size())};
    if (options.venue == Venue::copy && !can_copy) return trial;
    venues.push_back(options.venue);
    milliseconds += each_takes_ms;
    if (venues.size() > most_trials) unavailable = cause::no_child{"refused"};
    const LoadSequence sequence = load_sequence(drivers, {});
    Strings opened;
    for (const Step& step : sequence.steps) {
      if (unavailable || trial.death) return trial;
      const LoadRequest& driver = sequence.drivers[step.driver];
      if (step.stage == Stage::open) opened.push_back(driver.name);
      if (step.stage == Stage::open) ++loads;
      if (step.stage != Stage::start && step.stage != Stage::count) continue;
      Strings others = opened;
      std::erase(others, driver.name);
      act(behaviours.at(driver.name)({step.stage, others, options.venue, driver.binding}), step,
          opened.size(), trial);
    }
    if (options.kernels.is_wanted() && !trial.death) run_kernels(options.kernels, trial);
    return trial;
  }

  void act(Fate fate, const Step& step, size_t opened, Trial& trial) const {
    const char* call = call_of(step.stage);
    if (fate >= Fate::crash) {
      const Finding death = fate == Fate::hang
                                ? hang_in(call)
                                : crash_in(call, fate == Fate::kill ? "SIGKILL" : "SIGSEGV");
      trial.death = {step.driver, death, step.stage, opened};
      trial.outcomes[step.driver].finished = false;
    } else if (step.stage == Stage::count) {
      trial.outcomes[step.driver].finished = true;
      trial.outcomes[step.driver].result = result_of(fate, kernel_faults.size());
    }
  }

  void run_kernels(const KernelRequest& kernels, Trial& trial) const {
    auto& devices = trial.outcomes[kernels.driver].result.platforms.at(0).devices;
    for (size_t at = kernels.first_device; at < devices.size() && !trial.death; ++at) {
      if (is_death(kernel_faults[at])) {
        trial.death = {kernels.driver, kernel_faults[at], Stage::none, 1, DevicePlace{0, at, at}};
      } else {
        devices[at].checked = true;
        devices[at].fault = kernel_faults[at];
      }
    }
  }

  std::map<std::string, Behaviour> behaviours;
  Findings kernel_faults{1};  // one for each device of a driver
  bool can_copy = true;
  size_t most_trials = SIZE_MAX;
  int64_t each_takes_ms = 0;
  std::vector<Venue> venues;  // of the trials so far
  size_t loads = 0;
};

}  // namespace cleat
