// Start-up. start_up.cpp has the stages in order, and once.cpp sees that they run once.
#pragma once

#include "loading/load.h"
#include "report/report.h"

namespace cleat {

// Never freed, since calls go on during exit.
struct StartUp {
  const Inputs inputs;
  const Plan plan;
  Loaded loaded{inputs, plan};
  Steps steps{};
};

// Set once start-up has finished, and never cleared.
extern std::atomic<const StartUp*> finished_start_up;

// Runs start-up if need be. A call from inside a driver's or layer's initialisation returns at
// once with the unfinished state. Null if nothing is known, as in a child.
const StartUp* start_up(bool with_warnings = true) noexcept;

// The program's own check. It is made once, and kept.
struct Check {
  Inputs inputs;
  Plan plan;
};
// Null in a child.
const Check* check_once(const OnWait& on_wait);

// The first stages. Loads nothing.
Inputs read_inputs();
// A brief report asks no driver anything and searches nowhere: it is for start-up's warnings.
Report report_of(const StartUp& start, bool brief);
Report report_of_check(const Inputs& inputs, const Plan& plan);

// Between the two files:
void run_stages(const std::atomic<bool>& with_warnings);
// Every thread gets the state that the first one planned. `plan` may not call the dynamic linker.
StartUp* plan_once(Inputs (*read)(), Plan (*plan)(const Inputs&, const Plan* checked));

}  // namespace cleat
