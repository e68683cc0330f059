// The steps of loading, as a value, and the one function that runs them.
//
// What the guard sees in another process says something about the program only if both do the same
// things in the same order. So both run this code. For two drivers A and B the steps are: open A,
// start A, open B, start B, and then list A and list B.
#pragma once

#include <functional>
#include <span>

#include "loader/driver/driver.h"
#include "loader/driver/step_walker.h"

namespace cleat {

struct Step {
  void fields(auto& each) { each(stage, driver); }

  Stage stage = Stage::none;
  size_t driver = 0;
};

struct LoadSequence {
  void fields(auto& each) { each(drivers, steps, options); }

  std::vector<LoadRequest> drivers;
  std::vector<Step> steps;
  LoadOptions options;
};

// Opens and starts every driver, then lists each, then identifies each. A driver may make its
// libraries global when it is listed, so of several drivers all are bound before that.
LoadSequence load_sequence(std::vector<LoadRequest> drivers, LoadOptions options);

class StepObserver {
 public:
  virtual ~StepObserver() = default;
  // To call `work`. Several threads may each open a driver; every other call comes once.
  virtual void around(const Step& step, const std::function<void()>& work) = 0;
  virtual void end(const Step& step) = 0;

  Announce announce = announce_nothing;
};

// `drivers` receive what comes of the sequence's. One that fails or throws gets no further call.
void run(const LoadSequence& sequence, std::span<Driver* const> drivers, StepWalker& walker,
         StepObserver& observer);

}  // namespace cleat
