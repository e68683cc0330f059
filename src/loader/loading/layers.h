// Layers: libraries that see every call on its way to the drivers.
#pragma once

#include "loader/discovery/inputs.h"
#include "loader/driver/step_walker.h"

namespace cleat {

struct LayerOutcome {
  Finding failure;
  std::string name{};  // as the layer gives it
  void* handle = nullptr;
};

// `layers` has an entry for each one that was discovered.
void load_layers(StepWalker& walker, const Inputs& inputs, std::vector<LayerOutcome>& layers);

}  // namespace cleat
