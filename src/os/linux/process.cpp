#include "os/process.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/syscall.h>

#include <csignal>
#include <cstdio>
#include <ctime>

#include "os/linux/descriptor.h"

namespace cleat::os {
namespace {

constinit std::atomic<void (*)()> final_function{nullptr};

// The priority puts it last among the program's own, where Cleat is linked statically.
[[gnu::destructor(101)]] void run_final_function() {
  if (const auto function = final_function.load()) function();
}

void flush_standard_streams() {
  std::fflush(stdout);
  std::fflush(stderr);
}

}  // namespace

Strings environment() {
  Strings entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return entries;
}

bool is_privileged() { return getauxval(AT_SECURE) != 0; }

uint32_t process_id() { return static_cast<uint32_t>(getpid()); }

// The ID of its CPU clock is the only thread ID that needs no system call, and that the kernel can
// check.
uint32_t thread_token() {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  return clock != 0 ? static_cast<uint32_t>(clock) : CLOCK_MONOTONIC;
}

bool is_thread_of_this_process(uint32_t token) {
  timespec unused{};
  return clock_gettime(static_cast<clockid_t>(token), &unused) == 0 || errno != EINVAL;
}

int64_t monotonic_microseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return int64_t{now.tv_sec} * 1'000'000 + now.tv_nsec / 1000;
}

void sleep_ms(int milliseconds) {
  timespec left{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  uninterrupted([&] { return nanosleep(&left, &left); });
}

void wait_while(const std::atomic<uint32_t>& word, uint32_t value, int milliseconds) {
  // This call takes two longs, whatever the C library's timespec has.
  const std::array<long, 2> limit{milliseconds / 1000, milliseconds % 1000 * 1'000'000L};
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, limit.data(), nullptr, 0);
}

void wake_waiters(const std::atomic<uint32_t>& word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, nullptr, nullptr, 0);
}

void run_after_program_ends(void (*function)()) { final_function = function; }

void write_to_stderr(std::string_view text) { write_harmlessly(STDERR_FILENO, text); }

void write_to_log(std::string_view text, Confinement confinement) {
  if (allows_only_plain_calls(confinement)) {
    write_all(STDERR_FILENO, text);
  } else {
    write_to_stderr(text);
  }
}

CallerShield::CallerShield() : error_code_(errno) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &mode_);
}

CallerShield::~CallerShield() {
  pthread_setcancelstate(mode_, nullptr);
  errno = error_code_;
}

Silence::Silence() {
  const Descriptor nowhere = open_descriptor(AT_FDCWD, "/dev/null", O_WRONLY);
  if (!nowhere) return;
  flush_standard_streams();  // what the application wrote before still counts
  int stream = STDOUT_FILENO;
  for (auto& saved : saved_) {
    saved = {fcntl(stream, F_DUPFD_CLOEXEC, Descriptor::lowest), fcntl(stream, F_GETFD)};
    if (saved.copy >= 0) uninterrupted([&] { return dup2(nowhere.get(), stream); });
    ++stream;
  }
}

Silence::~Silence() {
  flush_standard_streams();
  int stream = STDOUT_FILENO;
  for (const auto& saved : saved_) {
    if (saved.copy >= 0) {
      const int flags = (saved.state & FD_CLOEXEC) != 0 ? O_CLOEXEC : 0;
      uninterrupted([&] { return dup3(saved.copy, stream, flags); });
      close(saved.copy);
    }
    ++stream;
  }
}

}  // namespace cleat::os
