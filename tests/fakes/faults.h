// The ways in which the fake driver misbehaves, and when.
//
//   fault=KIND, fault_in=STEP   segfault, abort, exit, throw, hang, kill, trap, dump_core, stop,
//                               flood, slow, throw_int, throw_bad_alloc, throw_foreign (as
//                               Microsoft's compiler does), reenter, reenter_in_thread, daemon
//                               (runs `command`), or empty (no device from then on). On Linux also
//                               close_descriptors, garble (Cleat's records), need_executable_stack,
//                               flush (and abort), take_signals. On Windows fast_fail,
//                               abort_in_ucrt, terminate, delay_load
//   fault_after=MARK            only once a driver with mark=MARK has loaded into the process
//   fault_on_gpu=1              in a context, queue or build, only for a GPU
//   gate=STEP                   makes the file `reached` there, and waits for the file `go`
//   calls_host=STEP             calls the program's host_hook(), if it has one
//   share=LIBRARY, share_in=STEP   makes it global
//   fault_once=1                only the first time ever
//   fault_at_first=1            only when the process first reaches the step
//   fault_where=PROCESS...      only in a child, or in the app
//   fault_if=NAME, fault_if_empty=NAME   only if that variable is set, or set and empty
//   fault_unless_symbol=NAME    only if the process lacks it (Linux, as are the next three)
//   fault_unless_files=N        only if it may open fewer
//   fault_unless_ignored=SIGNAL
//   fault_unless_writable=PATH  or $NAME, for the path in that variable
//   lock_file=1                 offers no platform if its lock file exists, and removes it at exit
#pragma once

#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <atomic>
#include <csignal>
#include <stdexcept>

#include "fakes/config.h"

namespace fake {

inline bool lost_its_devices = false;

inline bool circumstances_allow_fault() {
  const auto variable = [](const char* key) { return std::getenv(config().text(key).c_str()); };
  if (config().has("fault_where") && !config().lists("fault_where", Config::process())) {
    return false;
  }
  if (config().has("fault_if")) return variable("fault_if") != nullptr;
  if (config().has("fault_if_empty")) {
    return variable("fault_if_empty") != nullptr && *variable("fault_if_empty") == '\0';
  }
#ifndef _WIN32
  if (config().has("fault_unless_symbol")) {
    return dlsym(RTLD_DEFAULT, config().text("fault_unless_symbol").c_str()) == nullptr;
  }
  if (const std::string path = config().text("fault_unless_writable"); !path.empty()) {
    const char* meant = path.starts_with('$') ? std::getenv(&path[1]) : path.c_str();
    return meant == nullptr || access(meant, W_OK) != 0;
  }
  if (rlimit limit{}; config().has("fault_unless_files") && getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    return limit.rlim_cur < static_cast<rlim_t>(config().number("fault_unless_files"));
  }
  if (struct sigaction action{};
      sigaction(config().number("fault_unless_ignored"), nullptr, &action) == 0) {
    return action.sa_handler != SIG_IGN;
  }
#endif
  return true;
}

class LockFile {
 public:
  bool take() {
    if (mine_ || !config().has("lock_file")) return true;
    FILE* earlier = test_system::open_file(path(), "rb");
    std::fclose(earlier != nullptr ? earlier : test_system::open_file(path(), "wb"));
    return mine_ = earlier == nullptr;
  }
  ~LockFile() {
    if (mine_) test_system::remove_file(path());
  }

 private:
  static std::string path() { return config().path() + "-lock"; }
  bool mine_ = false;
};
inline LockFile lock_file;

inline bool fault_is_due(const std::string& step) {
  if (config().text("fault_in") != step || !circumstances_allow_fault()) return false;
  static std::atomic<bool> was_reached = false;
  if (was_reached.exchange(true) && config().has("fault_at_first")) return false;
  if (config().has("fault_after") &&
      std::getenv(("FAKE_MARK_" + config().text("fault_after")).c_str()) == nullptr) {
    return false;
  }
  if (!config().has("fault_once")) return true;
  const std::string flag = config().path() + "-faulted";
  FILE* earlier = test_system::open_file(flag, "rb");
  std::fclose(earlier != nullptr ? earlier : test_system::open_file(flag, "wb"));
  return earlier == nullptr;
}

inline void call_the_loader_from_a_thread() {
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        call_the_loader();
        return nullptr;
      },
      nullptr);
  pthread_join(thread, nullptr);
}

inline void do_portable_fault(const std::string& kind) {
  // The address is read at run time, so that no compiler or checker takes the fault away.
  if (kind == "segfault") {
    *reinterpret_cast<volatile int*>(static_cast<intptr_t>(config().number("address", 8))) = 0;
  }
  if (kind == "abort") std::abort();
  if (kind == "exit") std::exit(0);
  if (kind.starts_with("throw")) test_system::prepare_to_throw();
  if (kind == "throw") throw std::runtime_error("a driver's exception");
  if (kind == "throw_int") throw 42;
  if (kind == "throw_bad_alloc") throw std::bad_alloc();
  if (kind == "throw_foreign") test_system::throw_foreign_exception();
  if (kind == "flush" && std::fflush(nullptr) == 0) std::abort();
  if (kind == "daemon" && std::system(config().text("command").c_str()) != 0) std::abort();
  if (kind == "empty") lost_its_devices = true;
  if (kind == "reenter") call_the_loader();
  if (kind == "reenter_in_thread") call_the_loader_from_a_thread();
  if (kind == "hang") {
    for (;;) test_system::sleep_ms(1000);
  }
  if (kind == "flood") {
    for (;;) std::puts("the same words for ever");
  }
}

inline void do_fault_of_this_system(const std::string& kind) {
#ifdef _WIN32
  if (kind == "fast_fail") asm volatile("int $0x29" : : "c"(7));  // as __fastfail() does
  if (kind == "trap") DebugBreak();
  if (kind == "terminate") TerminateProcess(GetCurrentProcess(), 1);
  if (kind == "delay_load") RaiseException(0xC06D007E, 0, 0, nullptr);
  if (kind == "abort_in_ucrt") {
    reinterpret_cast<void (*)()>(
        test_system::find_symbol(test_system::open_library("ucrtbase.dll"), "abort"))();
  }
#else
  if (kind == "kill") std::raise(SIGKILL);
  if (kind == "trap") std::raise(SIGTRAP);
  if (kind == "stop") std::raise(SIGSTOP);
  for (const int number : {SIGINT, SIGFPE}) {
    if (kind == "take_signals") std::signal(number, std::_Exit);
  }
  for (int descriptor = 3; descriptor < 200; ++descriptor) {
    if (kind == "close_descriptors") close(descriptor);
    if (kind == "garble" && descriptor >= 100 && write(descriptor, "1:?", 3) > 0) break;
  }
  if (kind == "need_executable_stack") {
    const std::string check = "grep -q 'rwxp.*stack' /proc/" + std::to_string(getpid()) + "/maps";
    if (std::system(check.c_str()) != 0) std::abort();
  }
  if (kind == "dump_core") {
    rlimit limit{};
    getrlimit(RLIMIT_CORE, &limit);
    config().journal("core limit " + std::to_string(limit.rlim_cur));
    std::raise(SIGXCPU);  // which Cleat does not catch
  }
#endif
}

inline void reach(const std::string& step) {
  config().journal(step);
  if (config().text("share_in") == step) test_system::open_library_for_all(config().text("share"));
  if (config().text("gate") == step) {
    test_system::make_file("reached");
    test_system::await_file("go");
  }
  if (config().text("calls_host") == step) {
    if (const auto hook = test_system::loader_function<void (*)()>("host_hook")) hook();
  }
  if (!fault_is_due(step)) return;
  const std::string kind = config().text("fault");
  if (config().has("last_words")) std::fprintf(stderr, "%s\n", config().text("last_words").c_str());
  test_system::sleep_ms(config().number("delay_ms"));  // which is all that `slow` does
  do_portable_fault(kind);
  do_fault_of_this_system(kind);
}

}  // namespace fake
