#include "loader/dispatch/late_tables.h"

#include <algorithm>
#include <memory>

#include "loader/dispatch/vetting.h"
#include "os/memory.h"

namespace cleat {
namespace {

// Never freed. There is one for each content and length, however many tables have it.
struct LateTable {
  const Table* vetted = nullptr;
  const LateTable* next = nullptr;
  Slots found{};
  size_t length = 0;  // that was read
  size_t end = 0;     // of its functions. What follows may be any other memory.
  os::Range code{};   // around the last of them
};

constinit std::array<std::atomic<const LateTable*>, 1024> by_content{};
constinit std::array<std::atomic<const LateTable*>, 256> latest_by_address{};

// This may read past a short table's end, on purpose.
CLEAT_UNSANITIZED void* live_slot(const void* address, size_t index) {
  return static_cast<void* const volatile*>(address)[index];
}

// How many slots there are up to the end of the page that holds this one.
size_t slots_to_page_end(const void* address, size_t index) {
  const uintptr_t place = reinterpret_cast<uintptr_t>(address) + index * sizeof(void*);
  return std::min(index + (os::smallest_page - place % os::smallest_page) / sizeof(void*),
                  size_t{slot::count});
}

bool matches(const LateTable& known, const void* address, size_t length) {
  if (known.length != length) return false;
  for (size_t index = 0; index < length; ++index) {
    void* live = live_slot(address, index);
    if (index < known.end) {
      if (live != known.found[index]) return false;
    } else if (live != nullptr) {
      // If another function pointer follows, this is a longer table than the one that was vetted.
      return live == known.found[index] || !known.code.holds(live);
    }
  }
  return true;
}

std::atomic<const LateTable*>& list_for(const void* address) {
  uint64_t hash = 0;
  for (size_t index = 0; index < shortest_table; ++index) {
    hash = (hash + reinterpret_cast<uintptr_t>(live_slot(address, index))) * 0x9E3779B97F4A7C15;
  }
  return by_content[static_cast<size_t>(hash >> 32) % by_content.size()];
}

std::atomic<const LateTable*>& latest_at(const void* address, size_t index) {
  return latest_by_address[(hash_of(address) + static_cast<uint32_t>(block_of[index])) %
                           latest_by_address.size()];
}

// Two threads may both vet a new table. The copies are alike, so either will do.
const LateTable* vet_and_add(const void* address, size_t length,
                             std::atomic<const LateTable*>& list) {
  const auto raw = std::make_unique<RawTable>(RawTable{address, {}, length, true});
  for (size_t index = 0; index < length; ++index) raw->slots[index] = live_slot(address, index);
  const Table* vetted = vet_unannounced_table(*raw);
  if (vetted == nullptr) return nullptr;
  auto* added = new LateTable{vetted, list.load(), raw->slots, length, shortest_table};
  for (size_t index = 0; index < length; ++index) {
    if (vetted->source[index] != SlotSource::native) continue;
    added->end = std::max(added->end, index + 1);
    if (added->code.holds(raw->slots[index])) continue;
    added->code = os::known_memory_around(raw->slots[index], os::Access::execute)
                      .value_or(os::Range{0, UINTPTR_MAX});
  }
  while (!list.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

const LateTable* vetted_copy(const void* address, size_t length) {
  auto& list = list_for(address);
  const LateTable* known = list.load();
  while (known != nullptr && !matches(*known, address, length)) known = known->next;
  return known != nullptr ? known : vet_and_add(address, length, list);
}

// The other loaders read any slot that is called. Cleat reads one on a further page only if the
// table is likely to have it.
bool may_read(const void* address, size_t index, const TableOwner& owner) {
  if (const auto segment = os::known_memory_around(address, os::Access::read)) {
    return segment->holds(static_cast<void* const*>(address) + index);
  }
  if (!owner.version_known || index < end_of(owner.declared)) return true;
  const Table* of_platform = find_table(key_of(owner.platform));
  return of_platform != nullptr && of_platform->source[index] == SlotSource::native;
}

}  // namespace

const Table* late_table(const void* address, size_t index) {
  if (reinterpret_cast<uintptr_t>(address) < os::smallest_page) return nullptr;
  size_t readable = slots_to_page_end(address, shortest_table - 1);
  // A table that has the slot has its whole block. What follows may be past the end of a heap
  // block.
  const size_t needed = std::max(shortest_table, end_of(block_of[index]));
  const LateTable* known = vetted_copy(address, std::min(needed, readable));
  if (known == nullptr || known->vetted->forwards) {
    return known != nullptr ? known->vetted : nullptr;
  }
  if (index >= readable && may_read(address, index, *known->vetted->owner)) {
    readable = slots_to_page_end(address, index);
    known = vetted_copy(address, std::min(needed, readable));
  }
  if (known->vetted->source[index] != SlotSource::native) {
    return vetted_copy(address, readable)->vetted;  // a later slot may serve as its fallback
  }
  if (latest_at(address, index).load() != known) latest_at(address, index) = known;
  return known->vetted;
}

void* live_function(const void* address, size_t index) {
  const LateTable* known = latest_at(address, index).load(std::memory_order_acquire);
  if (known == nullptr || known->vetted->source[index] != SlotSource::native ||
      reinterpret_cast<uintptr_t>(address) < os::smallest_page ||
      index >= slots_to_page_end(address, shortest_table - 1)) {
    return nullptr;
  }
  void* live = live_slot(address, index);
  return live == known->vetted->slots[index] ? live : nullptr;
}

}  // namespace cleat
