// Whether to load a driver. Nothing here looks at the system.
#pragma once

#include "rehearsal/plan.h"

namespace cleat {

// What only this process can tell about a driver.
struct Situation {
  bool strict = false;
  bool skip_empty = false;
  bool is_needed = false;     // after all, though it was deferred or skipped as empty
  bool rival_opened = false;  // the driver that it lost a clash to
  std::string namesake{};     // another installation of the same library, which is in use
};

// Nothing if the driver is to be loaded.
Finding reason_to_withhold(const DriverPlan& planned, const Situation& situation);

// Drivers load in rounds. A later one takes place only if the earlier ones do not serve.
enum class Round : uint8_t { first, unlikely_drivers, fallbacks };
Round round_for(Cause reason);

}  // namespace cleat
