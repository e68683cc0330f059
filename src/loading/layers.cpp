#include "loading/layers.h"

#include "dispatch/layer_chain.h"
#include "driver/query.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

LayerOutcome initialise_layer(const OpenedLayer& opened) {
  cl_uint version = 0;
  opened.get_info(layer_api_version_query, sizeof version, &version, nullptr);
  if (version != layer_api_version) return {cause::layer_version{decimal(version)}};
  void* const* below = top_of_layer_chain().data();
  cl_uint count = 0;
  void* const* offered = nullptr;
  const cl_int code =
      opened.init_with_properties != nullptr
          ? opened.init_with_properties(slot::count, below, &count, &offered, nullptr)
          : opened.init(slot::count, below, &count, &offered);
  if (code != CL_SUCCESS) return {cause::layer_init_failed{decimal(code)}};
  add_to_layer_chain(offered, count, opened.deinit);
  return {{}, query_text([&](size_t size, void* value, size_t* size_ret) {
            return opened.get_info(layer_name_query, size, value, size_ret);
          })};
}

}  // namespace

OpenedLayer open_layer(const Candidate& layer, const Strings& library_path, bool legacy) {
  if (layer.refusal) return {layer.refusal};
  const auto library = open_explained(layer.library, layer.bare_name, library_path);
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

LayerOutcome start_layer(const OpenedLayer& opened) {
  LayerOutcome outcome{cause::threw{}};
  os::survives([&] { outcome = initialise_layer(opened); });
  return outcome;
}

}  // namespace cleat
