// Drivers as functions, and a runner that "loads" them without any process.
#pragma once

#include <gmock/gmock.h>

#include "guard/child/runner.h"
#include "loader/loading/survey.h"

namespace cleat {

enum class Fate : uint8_t { gpu, cpu, empty, error, crash, hang };

// What a driver sees of its process at a step: when it starts, and when its devices are counted.
struct Moment {
  Stage stage;
  Strings others;  // that have been opened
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

inline DriverResult result_of(Fate fate) {
  if (fate == Fate::error) return {cause::driver_error{.call = "call", .code = "-6"}};
  DriverResult result;
  PlatformInfo& platform = result.platforms.emplace_back();
  if (fate != Fate::empty) {
    platform.devices.emplace_back().type = fate == Fate::gpu ? 4 : 2;
    ++(fate == Fate::gpu ? platform.counts.gpus : platform.counts.cpus);
    ++platform.counts.all;
  }
  return result;
}

struct ScriptedRunner : ChildRunner {
  ChildReport run(const std::vector<LoadRequest>& drivers,
                  const ChildOptions& /*options*/) override {
    ChildReport report{std::vector<DriverRun>(drivers.size())};
    if (++children > most_children) unavailable = cause::no_child{"refused"};
    const LoadSequence sequence = load_sequence(drivers, {});
    Strings opened;
    for (const Step& step : sequence.steps) {
      if (unavailable || report.death) return report;
      const LoadRequest& driver = sequence.drivers[step.driver];
      if (step.stage == Stage::open) opened.push_back(driver.name);
      if (step.stage == Stage::open) ++loads;
      if (step.stage != Stage::start && step.stage != Stage::count) continue;
      Strings others = opened;
      std::erase(others, driver.name);
      act(behaviours.at(driver.name)({step.stage, others}), step, opened.size(), report);
    }
    return report;
  }

  static void act(Fate fate, const Step& step, size_t opened, ChildReport& report) {
    const char* call = "call";
    if (fate >= Fate::crash) {
      const Finding hang = cause::hung{.call = call, .words = "", .milliseconds = "1"};
      const Finding crash =
          cause::crashed{.call = call, .words = "", .signal = "SIGSEGV", .library = ""};
      report.death = fate == Fate::hang
                         ? Death{step.driver, Death::Kind::hang, hang, step.stage, opened}
                         : Death{step.driver, Death::Kind::crash, crash, step.stage, opened};
      report.drivers[step.driver].finished = false;
    } else if (step.stage == Stage::count) {
      report.drivers[step.driver].finished = true;
      report.drivers[step.driver].result = result_of(fate);
    }
  }

  std::map<std::string, Behaviour> behaviours;
  size_t most_children = SIZE_MAX;
  size_t children = 0;
  size_t loads = 0;
};

}  // namespace cleat
