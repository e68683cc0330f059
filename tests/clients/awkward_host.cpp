// Programs that are hard to live in. The argument picks one. Each starts OpenCL in its own way,
// lists the platforms, and says whether its process was left as it was.
#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <functional>
#include <map>
#include <set>
#include <thread>

#include "clients/basics.h"
#include "clients/filter.h"
#include "clients/system.h"

namespace {

using namespace client;
using test_system::await_file;
using test_system::make_file;
using test_system::sleep_ms;

std::string entries_of(const char* folder) {
  std::set<std::string> names;
  DIR* listing = opendir(folder);
  while (const dirent* entry = readdir(listing)) names.insert(entry->d_name);
  closedir(listing);
  std::string text;
  for (const auto& name : names) text += name + " ";
  return text;
}

std::map<std::string, std::string> process_state() {
  std::map<std::string, std::string> state = {{"descriptors", entries_of("/proc/self/fd")}};
  // A joined thread lingers in /proc for a moment, and a sanitizer's own stays.
  for (int attempt = 0; attempt < 100 && state["threads"] != entries_of("/proc/self/task");
       ++attempt) {
    state["threads"] = entries_of("/proc/self/task");
    sleep_ms(10);
  }
  for (char** entry = environ; *entry != nullptr; ++entry) state["environment"] += *entry;
  sigset_t mask;
  pthread_sigmask(SIG_SETMASK, nullptr, &mask);
  for (int number = 1; number < 32; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    state["signal handlers"] +=
        std::to_string(reinterpret_cast<uintptr_t>(action.sa_handler)) + " ";
    state["signal mask"] += std::to_string(sigismember(&mask, number));
  }
  std::array<char, 4096> folder{};
  state["folder"] = getcwd(folder.data(), folder.size());
  siginfo_t child{};
  state["children"] = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 ? "some" : "none";
  return state;
}

void on_signal(int number, void (*handler)(int)) {
  struct sigaction action {};  // without SA_RESTART
  action.sa_handler = handler;
  sigaction(number, &action, nullptr);
}

void forbid_system_calls(const std::vector<unsigned>& numbers) {
  set_filter(numbers, SECCOMP_RET_ERRNO | EPERM);
}

void race_threads() {
  std::atomic<bool> go = false;
  std::vector<std::vector<cl_platform_id>> seen(64);
  std::vector<std::thread> threads;
  threads.reserve(seen.size());
  for (auto& result : seen) {
    threads.emplace_back([&] {
      while (!go) std::this_thread::yield();
      result = platforms();
      for (auto* platform : result) name_of(platform);
    });
  }
  go = true;
  for (auto& thread : threads) thread.join();
  say("different answers: " + std::to_string(std::set(seen.begin(), seen.end()).size()));
}

// The plug-in's constructor opens the driver's gate, waits, and calls OpenCL, all the while holding
// the dynamic linker's lock.
void call_from_inside_dlopen() {
  std::thread starter(platforms);
  await_file("reached");
  test_system::open_library(std::getenv("FAKE_PLUGIN"));
  starter.join();
}

void fork_during_start_up() {
  std::thread starter(platforms);
  await_file("reached");
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) _exit(static_cast<int>(platforms().size()));
  make_file("go");
  starter.join();
  int status = 0;
  waitpid(child, &status, 0);
  say("the fork saw " + std::to_string(WIFEXITED(status) ? WEXITSTATUS(status) : -1));
}

void keep_own_children() {
  const pid_t child = fork();
  if (child == 0) _exit(42);
  platforms();
  int status = 0;
  say("own child gave " +
      std::to_string(waitpid(child, &status, 0) == child ? WEXITSTATUS(status) : -1));
}

void close_standard_descriptors() {
  std::fflush(stdout);
  const std::array saved = {dup(0), dup(1), dup(2)};
  for (int number = 0; number < 3; ++number) close(number);
  platforms();
  const bool still_closed = fcntl(0, F_GETFD) < 0 && fcntl(1, F_GETFD) < 0 && fcntl(2, F_GETFD) < 0;
  int number = 0;
  for (const int copy : saved) {
    dup2(copy, number++);
    close(copy);
  }
  say(still_closed ? "still closed" : "reopened");
}

void write_to_a_broken_pipe() {
  std::array<int, 2> ends{};
  const int saved = dup(2);
  if (pipe(ends.data()) != 0) std::abort();
  dup2(ends[1], 2);
  for (const int end : ends) close(end);
  platforms();
  dup2(saved, 2);
  close(saved);
}

void start_timer() {
  on_signal(SIGALRM, [](int) {});
  const itimerval every_millisecond{{0, 1000}, {0, 1000}};
  setitimer(ITIMER_REAL, &every_millisecond, nullptr);
}

void reap_every_child(int /*signal*/) {
  const int saved = errno;
  while (waitpid(-1, nullptr, WNOHANG) > 0) {
  }
  errno = saved;
}

void cancel_during_start_up() {
  pthread_t thread{};
  pthread_create(
      &thread, nullptr,
      [](void*) -> void* {
        platforms();
        return nullptr;
      },
      nullptr);
  await_file("reached");
  pthread_cancel(thread);
  make_file("go");
  pthread_join(thread, nullptr);
}

void start_on_the_smallest_stack() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
#ifndef __SANITIZE_ADDRESS__  // whose own frames would not fit
  pthread_attr_setstacksize(&attributes, static_cast<size_t>(PTHREAD_STACK_MIN));
#endif
  const auto start = [](void*) -> void* {
    cl_uint count = 0;
    clGetPlatformIDs(0, nullptr, &count);
    return nullptr;
  };
  pthread_t thread{};
  pthread_create(&thread, &attributes, start, nullptr);
  pthread_join(thread, nullptr);
}

// A thread that polled would be woken hundreds of times while the slow driver starts.
void count_wakings_of_a_waiter() {
  std::thread starter(platforms);
  await_file("reached");
  make_file("go");
  rusage before{};
  rusage after{};
  getrusage(RUSAGE_THREAD, &before);
  platforms();
  getrusage(RUSAGE_THREAD, &after);
  starter.join();
  say("woken " + std::to_string(after.ru_nvcsw - before.ru_nvcsw));
}

// The leader dies in mid-rehearsal, and its fork lives on.
void fork_and_die() {
  std::thread(platforms).detach();
  await_file("reached");
  if (fork() == 0) {
    while (access("app", F_OK) == 0) sleep_ms(20);
  }
  _exit(0);
}

void exit_while_a_thread_builds() {
  std::thread(run_kernels).detach();
  await_file("reached");
  std::exit(0);
}

void let_a_fork_build() {
  platforms();
  if (fork() == 0) run_kernels();
  wait(nullptr);
}

void forbid_writing_files() {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  const rlimit none{0, limit.rlim_max};
  setrlimit(RLIMIT_FSIZE, &none);
  platforms();
  setrlimit(RLIMIT_FSIZE, &limit);
}

void keep_errno() {
  cl_uint count = 0;
  errno = EDOM;
  clGetPlatformIDs(0, nullptr, &count);
  say(errno == EDOM && dlerror() == nullptr ? "errors kept" : "errors changed");
}

struct Habit {
  std::function<void()> prepare;
  std::function<void()> start;
};

Habit habit_named(const std::string& name) {
  const std::map<std::string, Habit> habits = {
      {"plain", {}},
      {"threads", {[] { std::thread([] {}).join(); }, race_threads}},
      {"inside_dlopen", {[] { std::thread([] {}).join(); }, call_from_inside_dlopen}},
      {"fork", {{}, fork_during_start_up}},
      {"cancel", {{}, cancel_during_start_up}},
      {"small_stack", {{}, start_on_the_smallest_stack}},
      {"waiter", {[] { std::thread([] {}).join(); }, count_wakings_of_a_waiter}},
      {"own_children", {{}, keep_own_children}},
      {"closed_descriptors", {{}, close_standard_descriptors}},
      {"broken_pipe", {{}, write_to_a_broken_pipe}},
      {"no_file_size", {{}, forbid_writing_files}},
      {"errno", {{}, keep_errno}},
      {"ignores_sigchld", {[] { on_signal(SIGCHLD, SIG_IGN); }, {}}},
      {"reaps", {[] { on_signal(SIGCHLD, reap_every_child); }, {}}},
      {"handles_sigint", {[] { on_signal(SIGINT, [](int) {}); }, {}}},
      {"timer", {start_timer, {}}},
      {"unflushed", {[] { std::fputs("unflushed words\n", stdout); }, {}}},
      {"fork_and_die", {{}, fork_and_die}},
      {"exit_meanwhile", {{}, exit_while_a_thread_builds}},
      {"fork_dies", {{}, let_a_fork_build}},
      {"late_path", {[] { setenv("LD_LIBRARY_PATH", "late", 1); }, {}}},
      {"no_wait4", {[] { forbid_system_calls({SYS_wait4}); }, {}}},
      {"no_exec",
       {[] {
          forbid_system_calls({SYS_execve, SYS_execveat});
        },
        {}}},
      {"no_fork",
       {[] {
          forbid_system_calls({SYS_clone, SYS_clone3});
        },
        {}}},
  };
  return habits.at(name);
}

}  // namespace

int main(int /*count*/, char** arguments) {
  prove_cleat();
  const Habit habit = habit_named(arguments[1]);
  if (habit.prepare) habit.prepare();
  const auto before = process_state();
  if (habit.start) habit.start();
  list_platforms();
  const auto after = process_state();
  for (const auto& [aspect, value] : before) {
    if (after.at(aspect) != value) say("disturbed: " + aspect);
  }
  say("compared");
}
