// Answering the doubts that doubts.h has gathered.
#pragma once

#include "guard/child/program.h"
#include "guard/state.h"

namespace cleat::guard {

// Has each doubted driver that is to be loaded either loaded or withheld. It takes two steps of the
// walker, and the second can run out of time.
void settle_doubts(Survey& survey, StepWalker& walker, os::Deadline deadline,
                   const OnWait& on_wait = {});

// Its parts, for choice.h to add to. `without_child` gives true if it has left nothing to try.
void settle_in_two_steps(Survey& survey, StepWalker& walker,
                         const std::function<bool()>& without_child,
                         const std::function<Interruption(const Program&)>& by_trials);
bool settle_without_child(Survey& survey);
Interruption settle_by_trials(Survey& survey, const Program& program, ChildRunner& runner);

}  // namespace cleat::guard
