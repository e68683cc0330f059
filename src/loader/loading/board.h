// Some boards have no loader and no .icd file: their libOpenCL.so.1 is itself the driver. If Cleat
// has displaced one and has no device of its own, that library gets every call.
#pragma once

#include "loader/driver/step_walker.h"
#include "loader/loading/survey.h"

namespace cleat {

// Nothing on any other machine. Loads nothing.
std::optional<Candidate> board_driver(const Survey& survey);

// After the drivers, and before the layers.
void load_board_driver(StepWalker& walker, Survey& survey);

}  // namespace cleat
