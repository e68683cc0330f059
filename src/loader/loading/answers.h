// Asking the loaded drivers about their devices once start-up is over. Start-up asks as little as
// it can, and a forecast may be months old, so a full report or the choice of a device needs this.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

// A loaded driver's platforms and devices, with a failure if it throws. Devices that start-up has
// described stay as they were, since the program's list was made of those. This may start the
// driver's threads.
DriverResult describe_now(const DriverRecord& record, bool with_identity);

// A copy of the survey in which each loaded driver has been asked all that a report shows.
std::unique_ptr<Survey> with_fresh_answers(const Survey& survey);

}  // namespace cleat
