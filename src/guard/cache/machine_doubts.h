// The failures of root's checks, which are doubts for every user of the machine.
//
// A program may bring another release of Cleat than the one that made the check. So unlike the
// cache's other files, this one has a format that does not change with the release.
#pragma once

#include "guard/policy/doubt.h"

namespace cleat {

// None if the file is missing, damaged or not root's.
Doubts recall_machine_doubts();
// Takes only failures. False if the file could not be written.
bool keep_machine_doubts(const Doubts& doubts);

}  // namespace cleat
