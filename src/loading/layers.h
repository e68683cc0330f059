// Layers: libraries that see every call on its way to the drivers.
#pragma once

#include "api/api.h"
#include "discovery/candidate.h"

namespace cleat {

struct OpenedLayer {
  Finding failure;
  os::Library library{};
  GetLayerInfo get_info = nullptr;
  InitLayer init = nullptr;
  InitLayerWithProperties init_with_properties = nullptr;
  DeinitLayer deinit = nullptr;
};

struct LayerOutcome {
  Finding failure;
  std::string name{};  // as the layer gives it
};

// As with drivers, any thread may open a layer and one starts it.
OpenedLayer open_layer(const Candidate& layer, const Strings& library_path, bool legacy);
// Puts the layer outside the earlier ones.
LayerOutcome start_layer(const OpenedLayer& opened);

}  // namespace cleat
