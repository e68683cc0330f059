#include "loader/loading/layers.h"

#include "loader/dispatch/layer_chain.h"
#include "loader/driver/query.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

struct OpenedLayer {
  Finding failure;
  os::Library library{};
  GetLayerInfo get_info = nullptr;
  InitLayer init = nullptr;
  InitLayerWithProperties init_with_properties = nullptr;
  DeinitLayer deinit = nullptr;
};

// Puts the layer outside the earlier ones.
LayerOutcome initialise_layer(const OpenedLayer& opened) {
  const auto get_info = os::foreign(opened.get_info);
  cl_uint version = 0;
  get_info(layer_api_version_query, sizeof version, &version, nullptr);
  if (version != layer_api_version) return {cause::layer_version{decimal(version)}};
  void* const* below = top_of_layer_chain().data();
  cl_uint count = 0;
  void* const* offered = nullptr;
  const cl_int code =
      opened.init_with_properties != nullptr
          ? os::call_foreign(opened.init_with_properties, cl_uint{slot::count}, below, &count,
                             &offered, nullptr)
          : os::call_foreign(opened.init, cl_uint{slot::count}, below, &count, &offered);
  if (code != CL_SUCCESS) return {cause::layer_init_failed{decimal(code)}};
  LayerOutcome outcome{{},
                       query_text([&](size_t size, void* value, size_t* size_ret) {
                         return get_info(layer_name_query, size, value, size_ret);
                       }),
                       opened.library.handle};
  add_to_layer_chain(offered, count, opened.deinit);
  return outcome;
}

OpenedLayer open_layer(const Candidate& layer, const LoadOptions& options, bool legacy) {
  if (layer.refusal) return {layer.refusal};
  const auto library = open_explained(layer.library, layer.bare_name, options);
  if (!library) return {library.failure()};
  OpenedLayer opened{{}, *library};
  opened.get_info = reinterpret_cast<GetLayerInfo>(library->find("clGetLayerInfo"));
  opened.init = reinterpret_cast<InitLayer>(library->find("clInitLayer"));
  if (!legacy || opened.init == nullptr) {
    opened.init_with_properties =
        reinterpret_cast<InitLayerWithProperties>(library->find("clInitLayerWithProperties"));
  }
  if (!legacy) opened.deinit = reinterpret_cast<DeinitLayer>(library->find("clDeinitLayer"));
  if (opened.get_info == nullptr) {
    opened.failure = cause::not_a_layer{.file = layer.library, .function = "clGetLayerInfo"};
  } else if (opened.init == nullptr && opened.init_with_properties == nullptr) {
    opened.failure = cause::not_a_layer{.file = layer.library, .function = "clInitLayer"};
  }
  return opened;
}

LayerOutcome start_layer(const OpenedLayer& opened, const std::vector<Candidate>& candidates,
                         const std::vector<LayerOutcome>& layers) {
  if (opened.failure) return {opened.failure};
  for (size_t at = 0; at < layers.size(); ++at) {
    if (layers[at].handle == opened.library.handle) {
      return {cause::duplicate{candidates[at].source}};
    }
  }
  try {
    return initialise_layer(opened);
  } catch (const os::ForeignException&) {
    return {cause::threw{}};
  }
}

}  // namespace

void load_layers(StepWalker& walker, const Inputs& inputs, std::vector<LayerOutcome>& layers) {
  const auto& candidates = inputs.discovery.layers;
  for (size_t at = 0; at < candidates.size(); ++at) {
    walker.step(
        [&] {
          return open_layer(candidates[at], load_options(inputs.settings, inputs.host),
                            inputs.settings.legacy_layers);
        },
        [&](const OpenedLayer& opened) { layers[at] = start_layer(opened, candidates, layers); });
  }
}

}  // namespace cleat
