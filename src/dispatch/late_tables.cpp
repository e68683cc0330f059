#include "dispatch/late_tables.h"

#include <algorithm>
#include <memory>

#include "dispatch/vetting.h"

namespace cleat {
namespace {

// Never freed. There is one for each content, however many tables have it.
struct LateTable {
  const Table* vetted = nullptr;
  const LateTable* next = nullptr;
  Slots found{};
  size_t end = 0;  // of its functions. What follows may be any other memory.
  os::Range code;  // around the last of them
};

constexpr uintptr_t smallest_page = 4096;
constexpr size_t hashed_slots = slot::clGetExtensionFunctionAddress + 1;  // every table has these

constinit std::array<std::atomic<const LateTable*>, 1024> by_content{};
constinit std::array<std::atomic<const LateTable*>, 64> latest_by_address{};
constinit std::array<std::atomic<uintptr_t>, 4096> readable_pages{};  // each number plus one

bool is_readable(const void* address) {
  const uintptr_t page = reinterpret_cast<uintptr_t>(address) / smallest_page;
  auto& known = readable_pages[page % readable_pages.size()];
  if (known.load(std::memory_order_relaxed) == page + 1) return true;
  char byte = 0;
  if (os::read_memory(address, &byte, 1) != 1) return false;
  known.store(page + 1, std::memory_order_relaxed);
  return true;
}

// This reads past a short table's end, on purpose.
CLEAT_UNSANITIZED void* live_slot(const void* address, size_t index) {
  void* const* slot = static_cast<void* const*>(address) + index;
  return is_readable(slot) ? *slot : nullptr;
}

bool matches(const LateTable& known, const void* address) {
  for (size_t index = 0; index < slot::count; ++index) {
    void* live = live_slot(address, index);
    if (index < known.end) {
      if (live != known.found[index]) return false;
    } else if (live != nullptr) {
      // A further function would make it a longer table.
      return live == known.found[index] || !known.code.holds(live);
    }
  }
  return true;
}

std::atomic<const LateTable*>& list_for(const void* address) {
  uint64_t hash = 0;
  for (size_t index = 0; index < hashed_slots; ++index) {
    hash = (hash + reinterpret_cast<uintptr_t>(live_slot(address, index))) * 0x9E3779B97F4A7C15;
  }
  return by_content[static_cast<size_t>(hash >> 32) % by_content.size()];
}

std::atomic<const LateTable*>& latest_at(const void* address) {
  return latest_by_address[static_cast<uint32_t>(reinterpret_cast<uintptr_t>(address)) *
                               0x9E3779B1U >>
                           26];
}

// Two threads may both vet a new table. The copies are alike, so either will do.
const LateTable* vet_and_add(const void* address, std::atomic<const LateTable*>& list) {
  const auto raw = std::make_unique<RawTable>(address);
  const Table* vetted = vet_unannounced_table(*raw);
  if (vetted == nullptr) return nullptr;
  auto* added = new LateTable{vetted, list.load(), raw->slots, hashed_slots, {}};
  for (size_t index = 0; index < slot::count; ++index) {
    if (vetted->source[index] != SlotSource::native) continue;
    added->end = std::max(added->end, index + 1);
    if (!added->code.holds(raw->slots[index])) added->code = os::code_around(raw->slots[index]);
  }
  while (!list.compare_exchange_weak(added->next, added)) {
  }
  return added;
}

}  // namespace

const Table* late_table(const void* address) {
  auto& list = list_for(address);
  const LateTable* known = list.load();
  while (known != nullptr && !matches(*known, address)) known = known->next;
  if (known == nullptr) known = vet_and_add(address, list);
  if (known == nullptr) return nullptr;
  if (latest_at(address).load() != known) latest_at(address) = known;
  return known->vetted;
}

void* live_function(const void* address, size_t index) {
  const LateTable* known = latest_at(address).load(std::memory_order_acquire);
  if (known == nullptr || known->vetted->source[index] != SlotSource::native) return nullptr;
  void* live = live_slot(address, index);
  return live == known->vetted->slots[index] ? live : nullptr;
}

}  // namespace cleat
