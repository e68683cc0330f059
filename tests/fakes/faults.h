// The ways in which the fake driver misbehaves, and when.
//
//   fault=KIND, fault_in=STEP   segfault, abort, exit, throw, hang, kill, dump_core, stop, flood,
//   slow,
//                               throw_int, throw_bad_alloc, throw_foreign (as Microsoft's compiler
//                               does), reenter, reenter_in_thread, or empty (no device from then
//                               on)
//   fault_after=MARK            only once a driver with mark=MARK has loaded into the process
//   fault_once=1                only the first time ever
#pragma once

#include <pthread.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#include <csignal>
#include <stdexcept>

#include "fakes/config.h"

namespace fake {

inline bool lost_its_devices = false;

inline bool fault_is_due(const std::string& step) {
  if (config().text("fault_in") != step) return false;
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

inline void reach(const std::string& step) {
  config().journal(step);
  if (!fault_is_due(step)) return;
  const std::string kind = config().text("fault");
  if (config().has("last_words")) std::fprintf(stderr, "%s\n", config().text("last_words").c_str());
  // The address is read at run time, so that no compiler or checker takes the fault away.
  if (kind == "segfault") {
    *reinterpret_cast<volatile int*>(static_cast<intptr_t>(config().number("address", 8))) = 0;
  }
  if (kind == "abort") std::abort();
  if (kind == "exit") std::exit(0);
  if (kind == "throw") throw std::runtime_error("a driver's exception");
  if (kind == "throw_int") throw 42;
  if (kind == "throw_bad_alloc") throw std::bad_alloc();
  if (kind == "throw_foreign") test_system::throw_foreign_exception();
  if (kind == "slow") test_system::sleep_ms(config().number("delay_ms"));
  if (kind == "empty") lost_its_devices = true;
  if (kind == "reenter") call_the_loader();
  if (kind == "reenter_in_thread") call_the_loader_from_a_thread();
  if (kind == "hang") {
    for (;;) test_system::sleep_ms(1000);
  }
  if (kind == "flood") {
    for (;;) std::puts("the same words for ever");
  }
#ifndef _WIN32
  if (kind == "kill") std::raise(SIGKILL);
  if (kind == "stop") std::raise(SIGSTOP);
  if (kind == "dump_core") {
    rlimit limit{};
    getrlimit(RLIMIT_CORE, &limit);
    config().journal("core limit " + std::to_string(limit.rlim_cur));
    std::raise(SIGXCPU);  // which Cleat does not catch
  }
#endif
}

}  // namespace fake
