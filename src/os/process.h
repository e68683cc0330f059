// This process: its environment, clock and standard streams.
#pragma once

#include <array>
#include <atomic>
#include <ctime>

#include "base/text.h"
#include "os/confinement.h"

namespace cleat::os {

// NAME=value entries.
Strings environment();
// Set-uid, set-gid or with capabilities; on Windows, elevated.
bool is_privileged();
uint32_t process_id();
// Never 0, and found without a system call.
uint32_t thread_token();
// False for a thread of the process that this one was forked from.
bool is_thread_of_this_process(uint32_t token);
int64_t monotonic_microseconds();
inline int64_t seconds_since_1970() { return std::time(nullptr); }
void sleep_ms(int milliseconds);
// Blocks while `word` holds `value`, until woken or for about `milliseconds`. May return early.
void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int milliseconds);
void wake_waiters(const std::atomic<uint32_t>& word);
// After the program's own exit handlers and destructors; with the static library on Windows, as an
// ordinary exit handler. There is room for one function.
void run_after_program_ends(void (*function)());
// Unbuffered. A closed or broken stream is ignored.
void write_to_stderr(std::string_view text);
// The same, and also where a program without a console can be heard. A confined process cannot hold
// off the signal of a broken pipe.
void write_to_log(std::string_view text, Confinement confinement);

// Hides start-up from the calling thread: restores its error code, and holds off cancellation
// and error dialogs meanwhile.
class CallerShield {
 public:
  CallerShield();
  ~CallerShield();
  CallerShield(const CallerShield&) = delete;
  CallerShield& operator=(const CallerShield&) = delete;

 private:
  int error_code_;
  int mode_ = 0;
};

// Discards the whole process's stdout and stderr while it lives.
class Silence {
 public:
  Silence();
  ~Silence();
  Silence(const Silence&) = delete;
  Silence& operator=(const Silence&) = delete;

 private:
  struct Stream {
    int copy = -1;
    intptr_t state = 0;
  };
  std::array<Stream, 2> saved_;
};

}  // namespace cleat::os
