// clChooseDeviceCLEAT as a program's first call: its devices are tested before any driver is
// loaded.
//
// The terms are matched against the plan's forecast, and each match is one more doubt. Say they are
// "gpu,cpu". The GPU's trial shows a wrong result, so that device is withheld, and any spare driver
// that is now needed joins the others. The terms are matched again, and the CPU passes. The program
// then loads its drivers, and lists only the CPU.
//
// Under a time limit, a driver that hangs must not use up the others' time. So each step gets only
// a share of it. A driver may be merely slow, so it is withheld for that only if another device
// works. Otherwise it is tried again, with all the time that is left.
#pragma once

#include "guard/state.h"

namespace cleat::guard {

// In place of settle_doubts(), and with the same steps, since threads may take either.
void settle_doubts_and_choose(Survey& survey, StepWalker& walker, DeviceSearch& search);

}  // namespace cleat::guard
