#include "rehearsal/markers.h"

#include <algorithm>
#include <array>

#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

// A slot holds the digest of a library's path and then a process ID, or else zeros.
constexpr size_t marker_slots = 64;
constexpr size_t marker_size = 48;
constexpr size_t marker_digest_size = 32;

std::string slots_in(const Cache& cache, const std::string& name) {
  auto entry = cache.folder.read(name, marker_slots * marker_size);
  std::string bytes = entry ? std::move(entry->bytes) : std::string();
  bytes.resize(marker_slots * marker_size);
  return bytes;
}

std::string_view slot_text(std::string_view slots, size_t slot) {
  const std::string_view text = slots.substr(slot * marker_size, marker_size);
  return text.substr(0, text.find('\0'));
}

}  // namespace

Markers::Markers(const Cache& cache, const std::string& program) {
  const std::string name = Cache::name_for(program, ".loading");
  file_ = path_in(cache.folder.path(), name);
  const std::string slots = slots_in(cache, name);
  const uint32_t self = os::process_id();
  own_slot_ = self % marker_slots;
  for (size_t tried = 0; tried < marker_slots && !slot_text(slots, own_slot_).empty(); ++tried) {
    own_slot_ = (own_slot_ + 1) % marker_slots;
  }
  for (size_t slot = 0; slot < marker_slots; ++slot) {
    const std::string_view text = slot_text(slots, slot);
    if (text.size() < marker_digest_size) continue;
    const auto owner =
        static_cast<uint32_t>(parse_number(text.substr(marker_digest_size)).value_or(0));
    // In a container, every start may have the same ID.
    if (owner != 0 && owner != self && os::process_exists(owner)) continue;
    // It may have finished, and ended, since the file was read.
    if (slot_text(slots_in(cache, name), slot) != text) continue;
    left_.emplace_back(slot, text.substr(0, marker_digest_size));
    if (owner != 0) write(slot, left_.back().second);  // before another process gets that ID
  }
}

bool Markers::was_left_for(const std::string& library) const {
  return std::any_of(left_.begin(), left_.end(),
                     [&](const auto& marker) { return marker.second == digest(library); });
}

void Markers::forget(const std::string& library) const {
  for (const auto& [slot, named] : left_) {
    if (named == digest(library)) write(slot, {});
  }
}

void Markers::write(size_t slot, std::string_view text) const {
  std::array<char, marker_size> bytes{};
  text.copy(bytes.data(), bytes.size());
  os::write_into(file_, slot * marker_size, {bytes.data(), bytes.size()});
}

void Markers::Scope::mark(const std::string& library) {
  marked_ = !markers_.file_.empty();
  if (marked_) markers_.write(markers_.own_slot_, digest(library) + decimal(os::process_id()));
}

Markers::Scope::~Scope() {
  if (marked_) markers_.write(markers_.own_slot_, {});
}

}  // namespace cleat
