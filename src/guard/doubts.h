// Gathering each driver's doubts into the guard's state, from the three places that they come from.
#pragma once

#include "guard/state.h"

namespace cleat::guard {

// Sweeps up the markers that programs have left. The cache then has the doubts that follow from
// those, and the report has the endings.
Endings take_in_endings(const Survey& survey, Cache& cache);

// Endings and failures, the user's and root's. `own_check` is this program's check, if it has made
// one: its failures count even where there is no cache.
void add_kept_doubts(Survey& survey, Cache& cache, const Survey* own_check);

// Deaths in the rehearsal, and libraries of the program's that may clash. This is a step of its
// own, since looking for those calls the dynamic linker.
void add_doubts_from_plan(Survey& survey, StepWalker& walker);

// For the spare drivers that are to be loaded now that the first have been listed.
void add_doubts_about_spares(Survey& survey);

}  // namespace cleat::guard
