#include "loader/driver/load_sequence.h"

#include <algorithm>

#include "loader/driver/query.h"
#include "os/exceptions.h"
#include "os/process.h"

namespace cleat {
namespace {

// Discovery cannot tell that two names are one library if only the dynamic linker finds them.
Finding duplicate_among(std::span<Driver* const> drivers, const Driver& driver) {
  const void* handle = driver.opened.owner.library.handle;
  for (const Driver* other : drivers) {
    if (other != &driver && handle != nullptr && other->opened.owner.library.handle == handle) {
      return cause::duplicate{other->opened.owner.name};
    }
  }
  return {};
}

void ask(Driver& driver, Stage stage, const LoadOptions& options, Announce announce) {
  try {
    if (stage == Stage::start) start_driver(driver, options, announce);
    if (stage == Stage::count) count_devices(driver, announce);
    if (stage == Stage::describe) describe(driver, announce);
    if (stage == Stage::identify) identify(driver.result.platforms);
  } catch (const os::ForeignException&) {
    driver.result.failure = cause::threw{};
  }
  if (driver.result.failure) driver.result.platforms.clear();
}

}  // namespace

LoadSequence load_sequence(std::vector<LoadRequest> drivers, LoadOptions options) {
  std::vector<Step> steps;
  const auto add = [&](size_t index, std::initializer_list<Stage> stages) {
    for (const Stage stage : stages) {
      if (stage > drivers[index].done && stage <= drivers[index].goal) {
        steps.push_back({stage, index});
      }
    }
  };
  for (const bool late : {false, true}) {
    for (size_t index = 0; index < drivers.size(); ++index) {
      LoadRequest& driver = drivers[index];
      if (driver.comes_late != late) continue;
      if (drivers.size() > 1 && options.binds_at_once) {
        driver.binding = std::max(driver.binding, os::Binding::at_once);
      }
      add(index, {Stage::open, Stage::start});
      // It is listed again below, as the program will list it once all are loaded.
      if (driver.lists_at_once) add(index, {Stage::count, Stage::describe});
    }
    for (size_t index = 0; index < drivers.size(); ++index) {
      if (drivers[index].comes_late == late) add(index, {Stage::count, Stage::describe});
    }
  }
  for (size_t index = 0; index < drivers.size(); ++index) add(index, {Stage::identify});
  return {std::move(drivers), std::move(steps), std::move(options)};
}

void run(const LoadSequence& sequence, std::span<Driver* const> drivers, StepWalker& walker,
         StepObserver& observer) {
  for (const Step& step : sequence.steps) {
    Driver& driver = *drivers[step.driver];
    const int64_t began = os::monotonic_microseconds();
    const auto end = [&] {
      if (step.stage <= Stage::start) driver.microseconds += os::monotonic_microseconds() - began;
      driver.reached = step.stage;
      observer.end(step);
    };
    if (step.stage == Stage::open) {
      walker.step(
          [&] {
            OpenedDriver opened;
            observer.around(step, [&] {
              opened = open_driver(sequence.drivers[step.driver], sequence.options);
            });
            return opened;
          },
          [&](OpenedDriver opened) {
            driver.opened = std::move(opened);
            const Finding duplicate = duplicate_among(drivers, driver);
            driver.result = {duplicate ? duplicate : driver.opened.failure, driver.opened.notes};
            end();
          });
    } else {
      walker.step([&] {
        observer.around(step, [&] {
          if (!driver.result.failure) ask(driver, step.stage, sequence.options, observer.announce);
        });
        end();
      });
    }
  }
}

}  // namespace cleat
