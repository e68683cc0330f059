// The child's side of the helper process.
#include <link.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>

#include "os/child.h"
#include "os/files.h"
#include "os/linux/child_protocol.h"
#include "os/linux/descriptor.h"

namespace cleat::os::in_child {
namespace {

int channel = inherited_channel;
pid_t own_pid = 0;
void (*death_handler)(Ending) = nullptr;

// Processes that a driver forks inherit the handlers, and must not speak for this one.
void end_with(Ending::Kind kind, int code) {
  if (getpid() != own_pid) return;
  death_handler({kind, code});
  leave();  // this starts no crash reporter, and runs no destructor that might hang
}

void on_fatal_signal(int number) {
  end_with(Ending::Kind::crash, number);

  raise(number);
}

void catch_fatal_signals() {
  // A driver may have overflowed the stack.
  constexpr size_t stack_size = size_t{128} << 10;
  const stack_t stack{std::malloc(stack_size), 0, stack_size};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_handler = on_fatal_signal;
  action.sa_flags = static_cast<int>(SA_ONSTACK | SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP, interrupt_signal}) {
    sigaction(number, &action, nullptr);
  }
}

// A child that outlives its kill must not hold the application's pipes and sockets open.
void close_inherited_descriptors() {
  for (const auto& name : list_folder("/proc/self/fd").names) {
    const auto number = static_cast<int>(parse_number(name).value_or(0));
    // What has FD_CLOEXEC was opened in this process, by a preloaded tool.
    if (number > inherited_channel && fcntl(number, F_GETFD) == 0) close(number);
  }
  if (const auto nothing = open_descriptor(AT_FDCWD, "/dev/null", O_RDONLY)) {
    dup2(nothing.get(), STDIN_FILENO);
  }
  // Out of reach of a driver that writes to a descriptor that it never opened.
  if (const int moved = fcntl(channel, F_DUPFD_CLOEXEC, 100); moved >= 0) {
    close(std::exchange(channel, moved));
  }
}

}  // namespace

void initialise(const std::string& marker, void (*on_death)(Ending)) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (marker != decimal(getppid())) leave();  // the parent died before that took effect
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Outside the terminal's foreground group, touching the terminal would stop this process.
  signal(SIGTTIN, SIG_IGN);
  signal(SIGTTOU, SIG_IGN);
  close_inherited_descriptors();
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  own_pid = getpid();
  death_handler = on_death;
  catch_fatal_signals();
  on_exit([](int status, void*) { end_with(Ending::Kind::exit, status); }, nullptr);
}

std::string read_request(int count, char** arguments) {
  std::string request;
  for (int index = 1; index < count; ++index) request += arguments[index];
  return request;
}

void send(std::string_view bytes) { write_all(channel, bytes); }

void for_each_module(void (*visit)(std::string_view path)) {
  // The debugger's list needs no lock, which a crashed thread might hold.
  for (const link_map* map = _r_debug.r_map; map != nullptr; map = map->l_next) {
    if (map->l_name != nullptr && std::strchr(map->l_name, '/') != nullptr) visit(map->l_name);
  }
}

void leave() { _exit(0); }

}  // namespace cleat::os::in_child
