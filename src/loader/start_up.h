// Start-up happens once, whatever threads, forks and drivers ask for it meanwhile.
//
// The first OpenCL call reads the inputs, takes the guard's advice, and loads the drivers and
// layers. run_stages() in start_up.cpp lists those stages. A plain lock around them would deadlock,
// since a caller may hold the dynamic linker's lock, or be a driver that is itself starting. So a
// second thread walks through the same steps as the first (step_walker.h), and a call from inside a
// driver returns at once with the platforms that have loaded so far.
#pragma once

#include "loader/guard.h"
#include "loader/loading/load.h"

namespace cleat {

// Never freed, since calls go on during exit.
struct StartUp {
  explicit StartUp(Inputs&& inputs) : survey(std::move(inputs)) {}

  Survey survey;
  Loading loading{survey};
  SharedSteps steps;
};

// Set once start-up has finished.
extern std::atomic<const StartUp*> finished_start_up;

// Runs start-up if need be. A call from inside a driver's or layer's initialisation returns at
// once with the unfinished state. Null if nothing is known, as in a child.
const StartUp* start_up(bool with_warnings = true) noexcept;
// The same for clChooseDeviceCLEAT, which waits for the guard only until its deadline. The next
// call goes on from there.
Interruption start_up_with(guard::DeviceSearch* search) noexcept;
// For a call that carries a handle. It runs start-up only if no thread has begun that, and so never
// waits for another: the caller may be a driver's worker, for which start-up is itself waiting.
void start_up_unless_begun() noexcept;
// The state as it is now, finished or not. Null if start-up has not begun.
const StartUp* start_up_so_far() noexcept;
// Whether this thread's latest start_up() ran out of memory. The next one goes on from where it
// stopped.
bool start_up_ran_out_of_memory();

// As the Khronos loader does on Windows. If there is a driver now, the next start_up() begins anew.
void look_again_if_nothing_was_found() noexcept;

// The program is the `cleat` command, whose user wants the drivers tried in any mode and sandbox.
void start_as_command();

// The program's own check. It is made once, and kept. Null in a child.
const Survey* check_once(const guard::OnWait& on_wait);

}  // namespace cleat
