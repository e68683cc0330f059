// The third stage: what to load, in which order, and what to keep out of the application.
#pragma once

#include "discovery/inputs.h"
#include "driver/result.h"
#include "rehearsal/child/runner.h"
#include "rehearsal/markers.h"

namespace cleat {

// Why a driver is to be withheld, which says how a copy can put that to the test.
enum class Ground : uint8_t {
  settled,      // by a rule, or by a copy
  shared_name,  // its plug-ins would run on its rival's code, which no trial is sure to show
  died_alone,
  died_after_others,
};

struct UsedLibrary {
  void fields(auto& each) { each(path, is_shipped); }

  std::string path;
  bool is_shipped = false;  // in the driver's own folders
};

struct DriverPlan {
  void fields(auto& each) {
    each(candidate, request, rehearsed, withheld, ground, died_in, rival, milliseconds, repairs,
         libraries, result);
  }

  size_t candidate = 0;  // its place in Discovery::drivers
  LoadRequest request;
  bool rehearsed = false;
  Finding withheld;  // after a death, only a suspicion until prove() has upheld it
  Ground ground = Ground::settled;
  std::string died_in;  // the call
  size_t rival = 0;     // the candidate that was kept instead, after a clash
  int64_t milliseconds = 0;
  Findings repairs;
  std::vector<UsedLibrary> libraries;  // that a program's own may clash with
  // In the child. After a mere failure the application still tries the driver.
  DriverResult result;

  // Why this program loads it only if it turns out to be needed. Not cached.
  Finding deferred;
};

struct Plan {
  enum class Origin : uint8_t { unrehearsed, rehearsed, cached };

  std::vector<DriverPlan> drivers;  // in load order
  Origin origin = Origin::unrehearsed;
  std::string cache_file;
  uint64_t made_at = 0;  // tells one rehearsal from another
  Findings findings;
  Markers markers;
};

// Uses the cache as CLEAT_PROBE says, and proves what it suspects. `checked` is the program's own
// check, if it has made one. Calls nothing that needs the dynamic linker's lock.
Plan plan_loading(const Inputs& inputs, const Plan* checked);
// The same, but rehearses whatever the cache holds, and renews it.
Plan plan_afresh(const Inputs& inputs, ChildRunner& runner);

// A fresh plan, then a kernel on every device, all in children. Each device in the result is marked
// as checked, with its fault if it has one. No device is if no child could be started.
Plan check_devices(const Inputs& inputs, const OnWait& on_wait);

// Marks the fallbacks, the drivers that cannot have a device, and those of which none is chosen.
void defer_drivers(Plan& plan, const Inputs& inputs);

// For a plan that has proved out of date, so that the next start rehearses.
void discard_from_cache(const Plan& plan);

// If no registered driver has a GPU, admits each unregistered one that shows a device after them.
void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs,
                        std::vector<DriverPlan>& drivers);

// Fills in and reorders the drivers. If the runner turns out to be unavailable, what was
// established before that stands and the other drivers stay unrehearsed. A thorough rehearsal tries
// every driver that has no device alone too.
void rehearse(ChildRunner& runner, const Inputs& inputs, std::vector<DriverPlan>& drivers,
              bool thorough = false);

}  // namespace cleat
