// Layers: libraries that see every call on its way to the drivers.
#pragma once

#include <atomic>
#include <string>

#include "api/api.h"
#include "base/finding.h"
#include "os/compiler.h"
#include "os/modules.h"

namespace cleat {

// The table of the layer that is called first, or null if there is no layer.
CLEAT_HIDDEN extern std::atomic<const Slots*> outermost_layer;

struct OpenedLayer {
  Finding failure;
  os::Library library;
  GetLayerInfo get_info = nullptr;
  InitLayer init = nullptr;
  InitLayerWithProperties init_with_properties = nullptr;
  DeinitLayer deinit = nullptr;
};

struct LayerOutcome {
  Finding failure;
  std::string name;  // as the layer gives it
};

// As with drivers, any thread may open a layer and one starts it.
OpenedLayer open_layer(const std::string& path, const std::string& bare_name,
                       const Strings& library_path, bool legacy);
// Puts the layer outside the earlier ones.
LayerOutcome start_layer(const OpenedLayer& opened);

}  // namespace cleat
