// What the two sides of a child or copy agree on.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <functional>

namespace cleat::os {

inline constexpr int inherited_channel = 3;
inline constexpr int interrupt_signal = SIGTERM;
inline constexpr int cut_off_status = 213;

// As exec takes them.
inline std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// A copy's records, in shared memory: a driver cannot close that.
struct RecordRing {
  std::atomic<uint32_t> written;
  std::atomic<uint32_t> read;
  std::array<char, size_t{1} << 15> bytes;
};

// The whole life of a copy, from fork(), with every signal blocked. `mask` is the thread's own.
[[noreturn]] void run_copy(const std::function<void()>& work, RecordRing& ring, int output,
                           pid_t parent, const sigset_t& mask) noexcept;
// What a child and a copy both do first. Only a copy has a ring.
void settle(pid_t parent, RecordRing* ring);

}  // namespace cleat::os
