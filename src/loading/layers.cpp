#include "loading/layers.h"

#include <algorithm>

#include "driver/driver.h"
#include "driver/query.h"
#include "os/process.h"

namespace cleat {

constinit std::atomic<const Slots*> outermost_layer{nullptr};

namespace {

// Never freed: each layer keeps a pointer to the table below it.
struct Link {
  Slots own{};  // null where the layer lets calls pass
  Slots merged{};
  DeinitLayer deinit = nullptr;
  Link* below = nullptr;
  Link* above = nullptr;
};

constinit Link* outermost_link = nullptr;

void merge_upwards(Link* link) {
  for (; link != nullptr; link = link->above) {
    for (size_t index = 0; index < slot::count; ++index) {
      void* function = link->own[index] != nullptr ? link->own[index] : link->below->merged[index];
      // At exit, other threads may still be calling through this table.
      std::atomic_ref(link->merged[index]).store(function, std::memory_order_relaxed);
    }
  }
}

void deinitialise_layers() {
  for (Link* link = outermost_link; link != nullptr; link = link->below) {
    const DeinitLayer deinit = std::exchange(link->deinit, nullptr);
    if (deinit == nullptr) continue;
    link->own = {};
    merge_upwards(link);
    deinit();
  }
}

void add_link(void* const* offered, size_t count, DeinitLayer deinit) {
  auto* link = new Link;
  link->below = outermost_link;
  link->deinit = deinit;
  os::read_memory(offered, link->own.data(), std::min(count, size_t{slot::count}) * sizeof(void*));
  for (size_t index = 0; index < slot::count; ++index) {
    // Many layers start from a copy of the table below. An export would call the layer again.
    void*& function = link->own[index];
    if (function == link->below->merged[index] || function == entry_point(index)) {
      function = nullptr;
    }
  }
  merge_upwards(link);
  outermost_link = outermost_link->above = link;
  outermost_layer.store(&link->merged, std::memory_order_release);
  if (deinit != nullptr) os::run_after_program_ends(deinitialise_layers);
}

}  // namespace

OpenedLayer open_layer(const std::string& path, const std::string& bare_name,
                       const Strings& library_path, bool legacy) {
  OpenedLayer opened;
  const auto library = open_explained(path, bare_name, library_path);
  if (!library) {
    opened.failure = library.failure();
    return opened;
  }
  opened.library = *library;
  opened.get_info = reinterpret_cast<GetLayerInfo>(library->find("clGetLayerInfo"));
  opened.init = reinterpret_cast<InitLayer>(library->find("clInitLayer"));
  if (!legacy || opened.init == nullptr) {
    opened.init_with_properties =
        reinterpret_cast<InitLayerWithProperties>(library->find("clInitLayerWithProperties"));
  }
  if (!legacy) opened.deinit = reinterpret_cast<DeinitLayer>(library->find("clDeinitLayer"));
  if (opened.get_info == nullptr) {
    opened.failure = {Cause::not_a_layer, {path, "clGetLayerInfo"}};
  } else if (opened.init == nullptr && opened.init_with_properties == nullptr) {
    opened.failure = {Cause::not_a_layer, {path, "clInitLayer"}};
  }
  return opened;
}

LayerOutcome start_layer(const OpenedLayer& opened) {
  if (opened.failure) return {opened.failure, {}};
  cl_uint version = 0;
  opened.get_info(layer_api_version_query, sizeof version, &version, nullptr);
  if (version != layer_api_version) return {{Cause::layer_version, {decimal(version)}}, {}};

  if (outermost_link == nullptr) outermost_link = new Link{{}, routes_to_drivers()};
  void* const* below = outermost_link->merged.data();
  cl_uint count = 0;
  void* const* offered = nullptr;
  const cl_int code =
      opened.init_with_properties != nullptr
          ? opened.init_with_properties(slot::count, below, &count, &offered, nullptr)
          : opened.init(slot::count, below, &count, &offered);
  if (code != CL_SUCCESS) return {{Cause::layer_init_failed, {decimal(code)}}, {}};
  add_link(offered, count, opened.deinit);
  return {{}, query_text([&](size_t size, void* value, size_t* size_ret) {
            return opened.get_info(layer_name_query, size, value, size_ret);
          })};
}

}  // namespace cleat
