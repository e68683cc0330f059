// The parent's side of the helper process: `ld.so libOpenCL.so.1 REQUEST...`.
#include "os/child.h"

#include <link.h>
#include <poll.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/wait.h>

#include <csignal>

#include "os/linux/child_protocol.h"
#include "os/linux/descriptor.h"
#include "os/modules.h"
#include "os/process.h"

namespace cleat::os {
namespace {

std::string dynamic_linker_path() {
  // AT_BASE is 0 in a program that was itself started through ld.so.
  const uintptr_t given = getauxval(AT_BASE);
  const auto linker = module_at(reinterpret_cast<void*>(given != 0 ? given : _r_debug.r_ldbase));
  return linker ? linker->path : std::string();
}

std::vector<char*> pointers_to(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns an error number. The child gets its own process group and default signal state.
int spawn(pid_t& pid, Strings arguments, Strings environment, int records, int output) {
  const auto argv = pointers_to(arguments);
  const auto envp = pointers_to(environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, records, inherited_channel);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  // Not sigfillset: old glibc gives up at the first signal that it cannot reset.
  for (int number = 1; number < 32; ++number) {
    if (number != SIGKILL && number != SIGSTOP) sigaddset(&signals, number);
  }
  posix_spawnattr_setsigdefault(&attributes, &signals);
  // USEVFORK keeps glibc before 2.24 from running the application's fork handlers.
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                            POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_USEVFORK);
  const int error = posix_spawn(&pid, argv[0], &actions, &attributes, argv.data(), envp.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

void read_available(const Descriptor& pipe, std::string& into) {
  into += read_up_to(pipe.get(), size_t{1} << 20);
}

}  // namespace

struct Child::Handles {
  // Looks without reaping: while the child is a zombie, its process group cannot be reused.
  State look(Ending& ending) {
    siginfo_t info{};
    if (pid == 0 ||
        waitid(P_PID, static_cast<id_t>(pid), &info, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0) {
      pid = 0;  // the application reaped it, or ignores SIGCHLD
      return State::gone;
    }
    if (info.si_pid == 0) return State::running;
    if (info.si_code == CLD_STOPPED || info.si_code == CLD_TRAPPED) return State::suspended;
    ending = {info.si_code == CLD_EXITED ? Ending::Kind::exit : Ending::Kind::crash,
              info.si_status};
    return State::gone;
  }

  void send_signal(int number, bool whole_group) const {
    if (pid != 0) kill(whole_group ? -pid : pid, number);
  }

  pid_t pid = 0;
  Descriptor records;
  Descriptor output;
};

Child::Child(const std::string& library, const std::string& request, const Strings& environment,
             const Strings& library_folders)
    : handles_(std::make_unique<Handles>()) {
  Pipe records;
  Pipe output;
  if (!records || !output) {
    error_ = error_text(errno);
    return;
  }
  // The option overrules LD_LIBRARY_PATH, which may have changed since this process began.
  Strings arguments = {dynamic_linker_path(), "--library-path", join(library_folders, ":"),
                       library};
  constexpr size_t longest_argument = size_t{64} << 10;
  for (size_t at = 0; at < request.size(); at += longest_argument) {
    arguments.push_back(request.substr(at, longest_argument));
  }
  Strings marked = environment;
  marked.push_back(concat({child_variable, "=", decimal(getpid())}));
  pid_t pid = 0;
  if (const int error = spawn(pid, arguments, marked, records.writer.get(), output.writer.get())) {
    error_ = error_text(error);
    return;
  }
  *handles_ = {pid, std::move(records.reader), std::move(output.reader)};
  fcntl(handles_->records.get(), F_SETFL, O_NONBLOCK);
  fcntl(handles_->output.get(), F_SETFL, O_NONBLOCK);
}

Child::~Child() {
  handles_->look(ending_);
  handles_->send_signal(SIGKILL, true);
  handles_->send_signal(SIGKILL, false);  // in case a driver left the group
  // A child on a wedged GPU outlives SIGKILL.
  const int64_t deadline = monotonic_microseconds() + 1'000'000;
  while (handles_->pid != 0 && waitpid(handles_->pid, nullptr, WNOHANG) == 0 &&
         monotonic_microseconds() < deadline) {
    sleep_ms(1);
  }
}

Child::State Child::wait(int milliseconds, std::string& records, std::string& output) {
  auto& handles = *handles_;
  std::array<pollfd, 2> pipes = {
      {{handles.records.get(), POLLIN, 0}, {handles.output.get(), POLLIN, 0}}};
  // End of file proves nothing, since other processes may hold the pipe; it only hints.
  poll(pipes.data(), pipes.size(), handles.records ? milliseconds : 1);
  const State state = handles.look(ending_);
  read_available(handles.records, records);
  read_available(handles.output, output);
  if ((pipes[0].revents & POLLHUP) != 0) handles.records = {};
  if ((pipes[1].revents & POLLHUP) != 0) handles.output = {};
  return state;
}

void Child::resume() { handles_->send_signal(SIGCONT, true); }

bool Child::interrupt() {
  handles_->send_signal(interrupt_signal, false);
  return true;
}

std::string crash_name(int64_t code) {
  using Name = std::pair<int, const char*>;
  for (const auto& [number, name] : {Name(SIGSEGV, "SIGSEGV"),
                                     {SIGABRT, "SIGABRT"},
                                     {SIGBUS, "SIGBUS"},
                                     {SIGILL, "SIGILL"},
                                     {SIGFPE, "SIGFPE"},
                                     {SIGTRAP, "SIGTRAP"},
                                     {SIGSYS, "SIGSYS"},
                                     {SIGKILL, "SIGKILL"},
                                     {SIGTERM, "SIGTERM"}}) {
    if (number == code) return name;
  }
  return concat({"signal ", decimal(code)});
}

}  // namespace cleat::os
