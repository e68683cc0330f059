// Carrying out the decisions in the program.
//
// There are two rounds. The first loads the drivers that are decided on, and then asks them as
// little as the sorting and the rules need. The second is for spare drivers, and is nearly always
// empty. Say rusticl was left unloaded because PoCL was expected to have a device, and PoCL now has
// none. The second round then loads rusticl.
#pragma once

#include "loader/driver/load_sequence.h"
#include "loader/loading/layers.h"
#include "loader/loading/platform_list.h"
#include "loader/loading/quiet.h"
#include "os/deadline.h"

namespace cleat {

// The steps that some of the drivers have yet to take.
struct Work {
  LoadSequence sequence;
  std::vector<size_t> drivers;  // the numbers of their records
};

// Changed only inside a StepWalker's step.
struct Loading {
  explicit Loading(const Survey& survey)
      : layers(survey.inputs.discovery.layers.size()), platforms(survey) {}

  // Loading and then listing, and the same for spare drivers. Kept for the threads that come later.
  std::array<Work, 4> work;
  std::vector<LayerOutcome> layers;
  PlatformList platforms;
  std::optional<Quiet> quiet;
};

void load_drivers(StepWalker& walker, Survey& survey, Loading& loading, os::Deadline deadline);

}  // namespace cleat
