#include "loader/dispatch/layer_chain.h"

#include <algorithm>

#include "loader/dispatch/routes.h"
#include "os/memory.h"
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

}  // namespace

const Slots& top_of_layer_chain() {
  if (outermost_link == nullptr) outermost_link = new Link{{}, routes_to_drivers()};
  return outermost_link->merged;
}

void add_to_layer_chain(void* const* offered, size_t count, DeinitLayer deinit) {
  auto* link = new Link;
  link->below = outermost_link;
  link->deinit = deinit;
  const size_t size = std::min(count, size_t{slot::count}) * sizeof(void*);
  os::read_memory(offered, link->own.data(), size, offered != nullptr ? size : 0);
  for (size_t index = 0; index < slot::count; ++index) {
    // Many layers start from a copy of the table below. An export would call the layer again.
    void*& function = link->own[index];
    if (function == link->below->merged[index] || function == entry_point(index)) {
      function = nullptr;
    }
  }
  merge_upwards(link);
  outermost_link->above = link;
  outermost_link = link;
  outermost_layer.store(&link->merged, std::memory_order_release);
  if (deinit != nullptr) os::run_after_program_ends(deinitialise_layers);
}

}  // namespace cleat
