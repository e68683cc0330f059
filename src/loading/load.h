// Carrying out the plan in the application.
#pragma once

#include "discovery/inputs.h"
#include "loading/layers.h"
#include "loading/platform_list.h"
#include "loading/steps.h"
#include "rehearsal/plan.h"

namespace cleat {

// What has been loaded. Only steps change it.
struct Loaded {
  Loaded(const Inputs& inputs, const Plan& plan);

  std::vector<LoadedDriver> drivers;  // as in the plan
  std::vector<LayerOutcome> layers;   // one for each candidate
  PlatformList platforms;
  std::array<bool, 3> round_is_needed{};
  std::optional<os::Silence> silence;
  std::vector<std::pair<void*, const Candidate*>> libraries;
};

void load_drivers(StepWalker& walker, const Inputs& inputs, const Plan& plan, Loaded& loaded);
void load_layers(StepWalker& walker, const Inputs& inputs, Loaded& loaded);

}  // namespace cleat
