#include "guard/cache/marker.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/release.h"
#include "loader/guard.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr std::string_view marker_suffix = ".marker";
constexpr size_t largest_marker = size_t{8} << 20;

constexpr std::array<size_t, 11> marked_slots = {guard::opening,
                                                 slot::clGetPlatformIDs,
                                                 slot::clGetDeviceIDs,
                                                 slot::clGetDeviceInfo,
                                                 slot::clCreateContext,
                                                 slot::clCreateContextFromType,
                                                 slot::clCreateCommandQueue,
                                                 slot::clCreateCommandQueueWithProperties,
                                                 slot::clBuildProgram,
                                                 slot::clCompileProgram,
                                                 slot::clLinkProgram};

// The file ends in 32-bit words: these three, and a counter for each of each driver's marked slots.
constexpr size_t has_exited_word = 0;
constexpr size_t time_word = 1;
constexpr size_t rehearsal_counter = 2;
constexpr size_t first_counter = 3;
// A counter holds the number of threads that are in the call, and this bit once one has left it.
constexpr uint32_t has_returned = 1U << 31;

size_t words_for(size_t drivers) { return first_counter + drivers * marked_slots.size(); }

constinit std::atomic<const os::MappedFile*> own_marker{nullptr};
constinit size_t own_words_start = 0;
constinit size_t own_word_count = 0;
constinit thread_local int calls_entered = 0;

// Null without a marker, as in a fork.
uint32_t* own_word(size_t index) {
  const os::MappedFile* file = own_marker.load(std::memory_order_acquire);
  if (file == nullptr || file->bytes == nullptr || index >= own_word_count) return nullptr;
  return reinterpret_cast<uint32_t*>(file->bytes + own_words_start) + index;
}

// A driver that calls exit() has ended the program. Another thread that does so has not.
void note_exit() {
  uint32_t* word = own_word(has_exited_word);
  if (word != nullptr && calls_entered == 0) std::atomic_ref(*word).store(1);
}

void enter_marked_call(size_t counter_index) {
  uint32_t* counter = own_word(counter_index);
  if (counter == nullptr) return;
  ++calls_entered;
  std::atomic_ref(*counter).fetch_add(1);
  std::atomic_ref(*own_word(time_word)).store(static_cast<uint32_t>(os::seconds_since_1970()));
}

void leave_marked_call(size_t counter_index) {
  uint32_t* counter = own_word(counter_index);
  if (counter == nullptr) return;
  --calls_entered;
  std::atomic_ref(*counter).fetch_or(has_returned);
  std::atomic_ref(*counter).fetch_sub(1);
}

enum class CallState : uint8_t { says_nothing, got_through, ended_inside };

CallState state_of(uint32_t counter, bool has_exited) {
  if (counter == 0) return CallState::says_nothing;
  if (counter == has_returned) return CallState::got_through;
  return has_exited ? CallState::says_nothing : CallState::ended_inside;
}

// Another machine may not see this one's locks, so its markers stay until they are surely stale.
bool is_stale(const os::PrivateFolder& folder, const std::string& name) {
  const auto entry = folder.read(name, largest_marker);
  return entry && entry->age_seconds > lifetime::of_other_machines_marker;
}

}  // namespace

bool make_marker(const Cache& cache, const std::string& program,
                 const std::vector<MarkedDriver>& drivers) {
  if (!cache || own_marker != nullptr) return own_marker != nullptr;
  const uint64_t now = os::file_clock();
  std::string bytes = encode(release_tag(), program, now, drivers);
  own_words_start = (bytes.size() + 3) / 4 * 4;
  own_word_count = words_for(drivers.size());
  bytes.resize(own_words_start + 4 * own_word_count);
  const std::string name = concat({"cleat-", cache.boot_tag(), "-", decimal(os::process_id()), "-",
                                   hexadecimal(now, 16), marker_suffix});
  own_marker = cache.runtime_folder()->map_for_life(name, bytes);
  if (own_marker == nullptr) return false;
  std::atexit(note_exit);
  return true;
}

std::optional<LeftMarker> parse_marker(std::string_view bytes) {
  Reader reader(bytes);
  std::string release;
  LeftMarker marker;
  std::vector<MarkedDriver> drivers;
  reader(release, marker.program, marker.began, drivers);
  const size_t size = 4 * words_for(drivers.size());
  if (!reader.ok() || release != release_tag() || reader.rest().size() < size) return std::nullopt;
  std::vector<uint32_t> words(size / 4);
  std::memcpy(words.data(), bytes.data() + bytes.size() - size, size);
  marker.time = words[time_word];
  const bool has_exited = words[has_exited_word] != 0;
  const CallState rehearsal = state_of(words[rehearsal_counter], has_exited);
  if (rehearsal == CallState::got_through) marker.rehearsal = LeftMarker::Rehearsal::finished;
  if (rehearsal == CallState::ended_inside) marker.rehearsal = LeftMarker::Rehearsal::interrupted;
  for (size_t at = 0; first_counter + at < words.size(); ++at) {
    const CallState state = state_of(words[first_counter + at], has_exited);
    if (state == CallState::says_nothing) continue;
    auto& calls = state == CallState::ended_inside ? marker.ended_in : marker.got_through;
    calls.push_back({drivers[at / marked_slots.size()], marked_slots[at % marked_slots.size()]});
  }
  return marker;
}

std::vector<LeftMarker> sweep_markers(const Cache& cache) {
  std::vector<LeftMarker> markers;
  const os::PrivateFolder* folder = cache.runtime_folder();
  if (folder == nullptr) return markers;
  for (const auto& name : os::list_folder(folder->path()).names) {
    if (!name.starts_with("cleat-") || !name.ends_with(marker_suffix)) continue;
    const bool is_of_this_boot = name.starts_with("cleat-" + cache.boot_tag());
    if (!is_of_this_boot && !is_stale(*folder, name)) continue;
    const auto bytes = folder->take_if_abandoned(name, largest_marker);
    auto marker = bytes && is_of_this_boot ? parse_marker(*bytes) : std::nullopt;
    if (marker) markers.push_back(std::move(*marker));
  }
  std::ranges::sort(markers, {}, &LeftMarker::began);
  return markers;
}

guard::InsideDriver::InsideDriver(size_t driver, size_t slot) noexcept
    : counter_(words_for(driver) +
               static_cast<size_t>(std::ranges::find(marked_slots, slot) - marked_slots.begin())) {
  enter_marked_call(counter_);
}

guard::InsideDriver::~InsideDriver() { leave_marked_call(counter_); }

InsideRehearsal::InsideRehearsal() noexcept { enter_marked_call(rehearsal_counter); }

InsideRehearsal::~InsideRehearsal() { leave_marked_call(rehearsal_counter); }

}  // namespace cleat
