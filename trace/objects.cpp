#include "trace/objects.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <unordered_map>

#include "trace/call.h"
#include "trace/names.h"

namespace cleat::trace {
namespace {

// Threads that use different objects seldom wait for each other.
struct alignas(64) Shard {
  std::mutex mutex;
  std::unordered_map<uint64_t, Object> objects;
  std::set<uint64_t> devices;
};

// Never freed: other threads may still be calling at exit.
struct Objects {
  std::array<Shard, 61> shards;
  const Objects* before_fork = nullptr;  // so that a leak check finds nothing
};

constinit std::atomic<Objects*> all_objects{nullptr};

// A new kernel may have the address of an old one, and so ends what threads remember of those.
constinit std::atomic<uint64_t> kernels_made{0};

// The arguments that this thread has lately set. To set one again then takes no lock.
struct KnownArguments {
  uint64_t kernel = 0;
  uint64_t as_of = 0;    // kernels_made
  uint64_t indices = 0;  // a bit for each
};
constinit thread_local KnownArguments known_arguments;

Shard& shard_for(uint64_t handle) {
  auto& shards = all_objects.load(std::memory_order_acquire)->shards;
  return shards[static_cast<uint32_t>(handle >> 4) % shards.size()];
}

template <class Change>
void change_object(uint64_t handle, Change change) noexcept {
  Shard& shard = shard_for(handle);
  const std::lock_guard lock(shard.mutex);
  const auto found = shard.objects.find(handle);
  if (found == shard.objects.end()) return;
  try {
    change(found->second);
  } catch (const std::bad_alloc&) {
    found->second.references = 0;
  }
  if (found->second.references == 0) shard.objects.erase(found);
}

}  // namespace

void start_objects() {
  auto* fresh = new Objects;
  fresh->before_fork = all_objects;
  all_objects = fresh;
}

void add_object(uint64_t handle, size_t maker, bool is_memory, uint64_t original) noexcept {
  try {
    if (makes_kernels(maker)) ++kernels_made;
    Object object{maker, is_memory};
    if (original != 0) object.set_arguments = find_object(original).value_or(object).set_arguments;
    Shard& shard = shard_for(handle);
    const std::lock_guard lock(shard.mutex);
    shard.objects.insert_or_assign(handle, std::move(object));
  } catch (const std::bad_alloc&) {
    return;
  }
}

void retain_object(uint64_t handle) noexcept {
  change_object(handle, [](Object& object) { ++object.references; });
}

void release_object(uint64_t handle) noexcept {
  change_object(handle, [](Object& object) { --object.references; });
}

void note_argument(uint64_t kernel, uint64_t index) noexcept {
  constexpr uint64_t most_arguments = 1 << 16;
  if (index >= most_arguments) return;
  KnownArguments& known = known_arguments;
  const uint64_t now = kernels_made.load(std::memory_order_relaxed);
  if (known.kernel != kernel || known.as_of != now) known = {kernel, now};
  const uint64_t bit = index < 64 ? uint64_t{1} << index : 0;
  if ((known.indices & bit) != 0) return;
  known.indices |= bit;
  change_object(kernel, [at = static_cast<size_t>(index)](Object& object) {
    if (at >= object.set_arguments.size()) object.set_arguments.resize(at + 1);
    object.set_arguments[at] = true;
  });
}

std::optional<Object> find_object(uint64_t handle) {
  Shard& shard = shard_for(handle);
  const std::lock_guard lock(shard.mutex);
  const auto found = shard.objects.find(handle);
  return found != shard.objects.end() ? std::optional(found->second) : std::nullopt;
}

bool is_new_device(uint64_t handle) {
  Shard& shard = shard_for(handle);
  const std::lock_guard lock(shard.mutex);
  return shard.devices.insert(handle).second;
}

Strings take_unreleased() {
  constexpr size_t most_shown = 4;
  std::map<size_t, std::set<uint64_t>> by_maker;
  for (auto& shard : all_objects.load()->shards) {
    // Windows ends the other threads first, and one of them may have held the lock.
    const std::unique_lock lock(shard.mutex, std::try_to_lock);
    if (!lock) continue;
    for (const auto& [handle, object] : std::exchange(shard.objects, {})) {
      by_maker[object.maker].insert(handle);
    }
  }
  Strings lines;
  for (const auto& [maker, handles] : by_maker) {
    Strings shown;
    for (auto at = handles.begin(); at != handles.end() && shown.size() <= most_shown; ++at) {
      shown.push_back(shown.size() < most_shown ? hex_text(*at) : "...");
    }
    lines.push_back(concat({"  never released: ", std::to_string(handles.size()), " from ",
                            name_of[maker], " (", join(shown, ", "), ")"}));
  }
  return lines;
}

}  // namespace cleat::trace
