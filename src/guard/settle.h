// Answering the doubts that doubts.h has gathered.
#pragma once

#include "guard/state.h"

namespace cleat::guard {

// Has each doubted driver that is to be loaded either loaded or withheld. It takes two steps of the
// walker, and the second can run out of time.
void settle_doubts(Survey& survey, StepWalker& walker, os::Deadline deadline,
                   const OnWait& on_wait = {});

}  // namespace cleat::guard
