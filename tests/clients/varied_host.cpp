// A healthy program with the traits that its arguments name. It lists the devices, runs a kernel on
// each, and prints what every trait saw, which must not depend on the loader.
//
//   threads, held_locks, busy_linker=LIBRARY    what other threads do meanwhile
//   fork_handlers, reaper, waiter               ways of noticing a new process
//   shared_heap, connection, unforked_memory    what host_hook() uses, which a driver may call
//   timer=US, fork=US, cancel=US, racer=US      interruptions, so many microseconds in
//   sandbox                                     a filter that kills whoever starts a process
//   open=LIBRARY, share=LIBRARY, r_debug, list_only
#include <link.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "clients/basics.h"
#include "clients/filter.h"
#include "clients/system.h"

namespace {

using namespace client;
using Value = const std::string&;

std::atomic<bool> done = false;
std::vector<std::thread> threads;
std::vector<std::function<void()>> hooks;
std::vector<std::function<void()>> endings;

void repeat_in_thread(const std::function<void()>& work) {
  threads.emplace_back([work] {
    for (; !done; usleep(50)) work();
  });
}

void after(Value microseconds, const std::function<void()>& work) {
  threads.emplace_back([work, pause = static_cast<useconds_t>(std::stoul(microseconds))] {
    usleep(pause);
    work();
  });
}

void handle(int number, void (*handler)(int), int flags) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = flags;
  sigaction(number, &action, nullptr);
}

void report_at_end(const char* what, const std::atomic<int>& count) {
  endings.emplace_back([what, &count] { say(std::string(what) + " " + std::to_string(count)); });
}

void allocate_in_threads(Value /*unused*/) {
  for (const size_t size : {size_t{100}, size_t{100'000}, size_t{10'000}}) {
    repeat_in_thread([size] { std::vector<std::string>(8, std::string(size, 'x')); });
  }
}

void hold_locks(Value /*unused*/) {
  repeat_in_thread([] {
    static FILE* const file = std::fopen("/dev/null", "w");
    flockfile(file);
    usleep(2000);
    funlockfile(file);
    const time_t now = std::time(nullptr);
    tm parts{};
    localtime_r(&now, &parts);
  });
  repeat_in_thread(
      [] { dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return usleep(20); }, nullptr); });
}

void load_libraries(Value library) {
  repeat_in_thread([library] { dlclose(test_system::open_library(library)); });
}

// As OpenBLAS's, which waits for threads that may never be idle.
thread_local bool forks_by_itself = false;
void add_fork_handlers(Value /*unused*/) {
  static std::atomic<int> runs = 0;
  const auto count = [] { runs += forks_by_itself ? 0 : 1; };
  pthread_atfork(count, count, nullptr);
  report_at_end("fork handlers", runs);
}

void count_child_signals(Value /*unused*/) {
  static std::atomic<int> signals = 0;
  const auto count = [](int) { ++signals; };
  handle(SIGCHLD, count, SA_RESTART);
  report_at_end("child signals", signals);
}

void wait_for_any_child(Value /*unused*/) {
  static std::atomic<int> seen = 0;
  repeat_in_thread([] { seen += waitpid(-1, nullptr, WNOHANG) >= 0 ? 1 : 0; });
  report_at_end("children seen", seen);
}

int* map_counter(int flags) {
  return static_cast<int*>(mmap(nullptr, 1, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0));
}

void count_in(int* counter, const char* what) {
  hooks.emplace_back([counter] { ++*counter; });
  endings.emplace_back([=] { say(std::string(what) + " " + std::to_string(*counter)); });
}

void use_shared_heap(Value /*unused*/) { count_in(map_counter(MAP_SHARED), "shared writes"); }

void use_unforked_memory(Value /*unused*/) {
  int* counter = map_counter(MAP_PRIVATE);
  madvise(counter, 1, MADV_DONTFORK);
  count_in(counter, "unforked writes");
}

void use_connection(Value /*unused*/) {
  static std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  hooks.emplace_back([] { send(ends[0], "x", 1, 0); });
  endings.emplace_back([] {
    std::array<char, 64> bytes{};
    say("bytes sent " + std::to_string(recv(ends[1], bytes.data(), bytes.size(), MSG_DONTWAIT)));
  });
}

void start_timer(Value microseconds) {
  const auto nothing = [](int) {};
  handle(SIGALRM, nothing, 0);
  const timeval period{0, 200 + std::stol(microseconds)};
  const itimerval timer{period, period};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

void fork_and_exec(Value microseconds) {
  after(microseconds, [] {
    forks_by_itself = true;
    const pid_t child = fork();
    if (child == 0) _exit(execl("/bin/sh", "sh", "-c", "exit 42", nullptr));
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
    if (WEXITSTATUS(status) != 42) std::abort();
  });
}

void cancel_a_caller(Value microseconds) {
  pthread_t thread{};
  const auto call = [](void*) -> void* {
    cl_uint count = 0;
    clGetPlatformIDs(0, nullptr, &count);
    return nullptr;
  };
  pthread_create(&thread, nullptr, call, nullptr);
  usleep(static_cast<useconds_t>(std::stoul(microseconds)));
  pthread_cancel(thread);
  pthread_join(thread, nullptr);
}

void enter_sandbox(Value /*unused*/) {
  set_filter({SYS_execve, SYS_memfd_create, SYS_flock, SYS_mkdirat}, SECCOMP_RET_KILL_PROCESS);
}

// This gives the program a copy of it, made before the libraries were loaded.
void refer_to_r_debug(Value /*unused*/) {
  say("debugger version " + std::to_string(_r_debug.r_version));
}

}  // namespace

TEST_EXPORT void host_hook() {
  for (const auto& hook : hooks) hook();
}

// As in a program that was built with -pg. Nearly every library has a weak reference to it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
TEST_EXPORT void __gmon_start__() {}

int main(int count, char** arguments) {
  bool runs_kernels = true;
  const std::map<std::string, std::function<void(Value)>> traits = {
      {"threads", allocate_in_threads},
      {"held_locks", hold_locks},
      {"busy_linker", load_libraries},
      {"fork_handlers", add_fork_handlers},
      {"reaper", count_child_signals},
      {"waiter", wait_for_any_child},
      {"shared_heap", use_shared_heap},
      {"connection", use_connection},
      {"unforked_memory", use_unforked_memory},
      {"timer", start_timer},
      {"fork", fork_and_exec},
      {"cancel", cancel_a_caller},
      {"racer", [](Value microseconds) { after(microseconds, platforms); }},
      {"open", test_system::open_library},
      {"share", test_system::open_library_for_all},
      {"sandbox", enter_sandbox},
      {"r_debug", refer_to_r_debug},
      {"list_only", [&](Value /*unused*/) { runs_kernels = false; }}};
  for (const std::string argument : std::vector(arguments + 1, arguments + count)) {
    const size_t end = argument.find('=');
    traits.at(argument.substr(0, end))(argument.substr(end + 1));
  }
  list_devices();
  if (runs_kernels) run_kernels_on_every_device();
  done = true;
  for (auto& thread : threads) thread.join();
  for (const auto& ending : endings) ending();
  prove_cleat();
}
