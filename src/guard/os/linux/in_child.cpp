// The child's side: reporting, and ending tidily however a driver behaves.
//
// A driver's crash here must leave nothing behind: no core file, no crash reporter, and no lock
// file of another driver's. So the child catches fatal signals and exit(), sends its last records,
// runs the destructors of the drivers that came before the one that died, and leaves with status 0.
// If acme crashes after a driver that has taken a lock, that lock is removed, and acme's code is
// not run again.
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>

#include "guard/os/child.h"
#include "guard/os/linux/child_protocol.h"
#include "guard/os/linux/libc.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/modules.h"

namespace cleat::os {
namespace {

struct ChildProcess {
  pid_t pid = 0;  // stays 0 in a child that was started by hand, whose crashes are for a debugger
  void (*on_death)(ChildEnd) = nullptr;
  bool has_reported_death = false;
  bool runs_destructors = false;
  uintptr_t faulting_code = 0;
  const link_map* first_module = nullptr;
  // Three positions in the list of libraries: where the program's begin, where the drivers' own
  // do, and where the latest driver's do.
  const link_map* last_at_start = nullptr;
  const link_map* last_of_host = nullptr;
  const link_map* last_before_driver = nullptr;

  std::array<void (*)(int), 32> handlers{};

  int channel = -1;
  ino_t channel_inode = 0;
  std::array<char, 48> channel_in_parent{};
};
constinit ChildProcess self;

const link_map* last_module() {
  const link_map* map = self.first_module;
  while (map->l_next != nullptr) map = map->l_next;
  return map;
}

void run_destructors_of(const link_map& map) {
  void (**functions)() = nullptr;
  size_t count = 0;
  for (const ElfW(Dyn)* entry = map.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_FINI_ARRAYSZ) count = entry->d_un.d_val / sizeof(void*);
    if (entry->d_tag == DT_FINI_ARRAY) {
      functions = reinterpret_cast<void (**)()>(map.l_addr + entry->d_un.d_ptr);
    }
  }
  while (functions != nullptr && count > 0) functions[--count]();
}

// Unlike a death by the signal, this starts no crash reporter.
[[noreturn]] void run_drivers_destructors_and_leave(const link_map* last) {
  if (self.runs_destructors) _exit(0);  // one of them has called exit()
  self.runs_destructors = true;
  for (const link_map* map = self.last_of_host; map != last && map->l_next != nullptr;) {
    map = map->l_next;
    run_destructors_of(*map);
  }
  _exit(0);
}

[[noreturn]] void end_with(ChildEnd ending) {
  if (self.has_reported_death || self.on_death == nullptr) _exit(0);
  self.has_reported_death = true;
  self.on_death(ending);
  if (self.last_of_host == nullptr) _exit(0);
  run_drivers_destructors_and_leave(self.last_before_driver);
}

// 0 on a processor that is not known here.
uintptr_t instruction_in([[maybe_unused]] const ucontext_t& context) {
#if defined(__x86_64__)
  return static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RIP]);
#elif defined(__i386__)
  return static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_EIP]);
#elif defined(__aarch64__)
  return context.uc_mcontext.pc;
#else
  return 0;
#endif
}

// Processes that a driver forks inherit the handlers, and must not speak for this one.
void on_fatal_signal(int number, siginfo_t* fault, void* context) {
  if (getpid() == self.pid) {
    const bool was_sent = fault->si_code == SI_USER && fault->si_pid != self.pid;
    const bool is_processors = fault->si_code > 0;  // and not from abort() or another process
    if (is_processors) self.faulting_code = instruction_in(*static_cast<ucontext_t*>(context));
    end_with(was_sent ? ChildEnd{ChildEnd::Kind::killed, number} : end_by_signal(number));
  }
  raise(number);
}

void on_exit_call(int status, void* /*unused*/) {
  if (getpid() == self.pid && !self.has_reported_death) end_with({ChildEnd::Kind::exit, status});
}

void catch_fatal_signals() {
  // A driver may have overflowed the stack.
  constexpr size_t stack_size = size_t{128} << 10;
  const stack_t stack{
      mmap(nullptr, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0,
      stack_size};
  sigaltstack(&stack, nullptr);
  struct sigaction action {};
  action.sa_sigaction = on_fatal_signal;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  for (const int number : {SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE, SIGTRAP, interrupt_signal}) {
    sigaction(number, &action, nullptr);
  }
}

ino_t inode_of(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode) ? status.st_ino : 0;
}

// Out of reach of a driver that writes to a descriptor that it never opened.
void take_channel(int descriptor) {
  self.channel = fcntl(descriptor, F_DUPFD_CLOEXEC, 100);
  if (self.channel >= 0) {
    close(descriptor);
  } else {
    self.channel = descriptor;
  }
}

// glibc 2.41 no longer makes it executable on demand, and earlier ones only for libraries that ask.
void make_stack_executable() {
  const auto page = static_cast<uintptr_t>(getpagesize());
  const uintptr_t top = getauxval(AT_RANDOM) / page * page;  // which lies above every frame
  mprotect(reinterpret_cast<void*>(top), page, PROT_READ | PROT_WRITE | PROT_EXEC | PROT_GROWSDOWN);
}

}  // namespace

bool in_child::is_helper_program() { return loaded_modules().front().range.holds(&self); }

// The variable is such as "4100 7 0 4102": the program's process ID, the channel's descriptor,
// whether the program's stack is executable, and the ID of this process's parent.
void in_child::initialise(const std::string& variable) {
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &self.first_module);
  self.last_at_start = last_module();
  if (variable == started_by_hand) return;
  Strings parts = split(variable, ' ');
  parts.resize(4);
  const std::string& program_id = parts[0];
  const std::string& descriptor = parts[1];
  const bool needs_executable_stack = parts[2] == "1";
  const std::string& parent_id = parts[3];
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (parent_id != decimal(getppid())) _exit(0);  // the parent died before that took effect
  self.pid = getpid();
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  // Outside the terminal's foreground group, touching the terminal would stop this process. And
  // the output is a file here, which it need not be in the application.
  for (const int number : {SIGTTIN, SIGTTOU, SIGXFSZ}) signal(number, SIG_IGN);
  close(STDIN_FILENO);
  open("/dev/null", O_RDONLY);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  unsetenv("LD_DEBUG");  // for the programs that a driver starts
  take_channel(static_cast<int>(parse_number(descriptor).value_or(0)));
  fcntl(self.channel, F_SETFD, FD_CLOEXEC);
  self.channel_inode = inode_of(self.channel);
  concat({"/proc/", program_id, "/fd/", descriptor})
      .copy(self.channel_in_parent.data(), self.channel_in_parent.size() - 1);
  if (needs_executable_stack) make_stack_executable();
}

void in_child::close_inherited_descriptors() {
  for (const auto& name : list_folder("/proc/self/fd").names) {
    const auto number = static_cast<int>(parse_number(name).value_or(0));
    // What has FD_CLOEXEC was opened in this process, by Cleat or a preloaded tool.
    if (number > STDERR_FILENO && fcntl(number, F_GETFD) == 0) close(number);
  }
}

void in_child::end_of_host() {
  self.last_of_host = last_module();
  self.last_before_driver = self.last_of_host;
}

void in_child::watch_for_death(void (*on_death)(ChildEnd)) {
  self.on_death = on_death;
  if (self.pid == 0) return;
  catch_fatal_signals();
  libc::catch_exit(on_exit_call);
}

void in_child::begin_driver() { self.last_before_driver = last_module(); }

Strings in_child::replaced_signal_handlers() {
  Strings replaced;
  for (size_t number = 1; number < self.handlers.size(); ++number) {
    struct sigaction action {};
    sigaction(static_cast<int>(number), nullptr, &action);
    if (self.handlers[number] == action.sa_handler) continue;
    self.handlers[number] = action.sa_handler;
    replaced.push_back(crash_name(static_cast<int64_t>(number)));
  }
  return replaced;
}

std::string in_child::read_request(int count, char** arguments) {
  std::string request;
  for (int index = 1; index < count; ++index) request += arguments[index];
  return request;
}

// A library's code lies between its base and its dynamic section.
std::string_view in_child::crash_site() {
  for (const link_map* map = self.first_module; map != nullptr; map = map->l_next) {
    const bool holds_it = map->l_addr != 0 && self.faulting_code >= map->l_addr &&
                          self.faulting_code < reinterpret_cast<uintptr_t>(map->l_ld);
    if (holds_it && map->l_name != nullptr) return map->l_name;
  }
  return {};
}

void in_child::send(std::string_view bytes) {
  if (self.pid == 0) return;
  // A driver may have closed every descriptor.
  if (inode_of(self.channel) != self.channel_inode) {
    take_channel(open(self.channel_in_parent.data(), O_WRONLY | O_CLOEXEC));
  }
  if (!write_all(self.channel, bytes)) _exit(lost_status);
}

void in_child::for_each_module(void (*visit)(std::string_view path)) {
  // The debugger's list needs no lock, which a crashed thread might hold.
  for (const link_map* map = self.first_module; map != nullptr; map = map->l_next) {
    if (map->l_name != nullptr && std::strchr(map->l_name, '/') != nullptr) visit(map->l_name);
  }
}

void in_child::finish() {
  self.has_reported_death = true;
  // A library of the program's might remove a file that the program is using.
  if (self.last_of_host != nullptr && self.last_of_host != self.last_at_start) {
    run_drivers_destructors_and_leave(last_module());
  }
  std::exit(0);
}

}  // namespace cleat::os
