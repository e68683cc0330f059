// Which drivers a plain loader loads, and which it offers. Nothing here asks a driver.
//
// A driver is to be loaded, withheld, or spare. A spare one is loaded only if the others leave a
// need for it. The decision is made from the registration and the rules, the guard may then change
// it, and it is looked at again once the drivers have answered. With `fallback library=libpocl*`,
// PoCL starts as spare, and add_needed_spares() has it loaded if no other driver has a device.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

// The reason, if the driver is not to be opened at all, here or by the guard.
Finding refusal_of(const Candidate& candidate, const Rules& rules);
// With no repair.
LoadRequest plain_request(const Candidate& candidate);

// Decides about each driver afresh, by its registration and the rules alone.
void decide_by_rules(Survey& survey);

// Decides to load each spare driver that is needed after all, such as a fallback driver where no
// other has a device. A driver that is not loaded yet is taken to have the devices of its forecast.
void add_needed_spares(Survey& survey);

// For a check: all but a second build that cannot share a process with the first.
void load_all_spares(Survey& survey);

// Withholds the drivers whose own answers rule them out.
void judge_answers(Survey& survey);

}  // namespace cleat
