// Repairing a driver whose own libraries the dynamic linker does not give it.
#pragma once

#include "rehearsal/plan.h"
#include "rehearsal/stage.h"

namespace cleat {

// `alone` is how the driver does by itself. Returns true if preloads were proven in a child and
// added to the verdict; a fault that preloading cannot cure leaves a note instead.
bool repair_libraries(Stage& stage, Score::Grade alone, Verdict& verdict);

}  // namespace cleat
