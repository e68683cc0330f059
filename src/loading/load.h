// The fourth stage: carrying out the plan in the application.
//
// A thread may arrive from inside dlopen, holding the dynamic linker's lock, which the others
// need too. So nobody waits for one thread to do it all: every thread opens the next library
// itself, under no lock of Cleat's, and whichever then comes first starts it.
#pragma once

#include <atomic>
#include <optional>
#include <vector>

#include "discovery/inputs.h"
#include "driver/driver.h"
#include "loading/layers.h"
#include "os/process.h"
#include "os/process_lock.h"
#include "rehearsal/plan.h"

namespace cleat {

struct LoadedDriver {
  Driver driver;
  int64_t microseconds = 0;
  // Empty if neither the rehearsal nor a rule had the platforms described.
  std::vector<PlatformInfo> described;
};

class Loading {
 public:
  Loading(Inputs inputs, Plan plan);

  // False if another thread's driver took too long. `on_finish` runs once, in one thread.
  bool run(void (*on_finish)(const Loading&));
  // Whether this thread is working for a driver or layer, which may be what the others await.
  bool is_called_from_a_driver() const;

  // Safe at any time. Until the drivers have loaded, these give what is known so far.
  const Platform* platform_at(size_t index) const;
  const Platform* default_platform() const;

  // The rest is for when run() has returned true.
  const Inputs& inputs() const { return inputs_; }
  const Plan& plan() const { return plan_; }
  const std::vector<LoadedDriver>& drivers() const { return drivers_; }  // one for each planned
  const std::vector<LayerOutcome>& layers() const { return layers_; }    // one for each candidate

 private:
  template <class Open, class Start>
  bool take_step(size_t step, Open open, Start start);
  const DriverPlan* untested_namesake(const DriverPlan& planned) const;
  Finding reason_to_withhold(const DriverPlan& planned) const;
  bool load_driver(size_t step, size_t index);
  void start(size_t index, const OpenedDriver& opened);
  bool load_layer(size_t step, size_t index);
  Finding duplicate_of(const os::Library& library, const Candidate& candidate);

  const Inputs inputs_;
  const Plan plan_;
  const LoadOptions options_;
  ProcessLock lock_;
  std::atomic<size_t> steps_taken_{0};
  std::optional<os::Silence> silence_;
  std::vector<std::pair<void*, const Candidate*>> started_;
  std::vector<LoadedDriver> drivers_;
  std::vector<LayerOutcome> layers_;
  std::vector<const Platform*> ordered_;
};

}  // namespace cleat
