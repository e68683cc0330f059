#include "guard/os/linux/subprocess.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "guard/os/linux/child_protocol.h"
#include "guard/os/linux/libc.h"
#include "os/compiler.h"
#include "os/linux/descriptor.h"
#include "os/linux/symbols.h"
#include "os/process.h"

namespace cleat::os {

// The supervisor has the thread-local storage of the thread that made it. So the two never run
// library code at once, nor code that a sanitizer watches: that thread sleeps until `launched`, and
// from then on the supervisor makes only bare system calls.
struct alignas(64) Subprocess::Supervision {
  CLEAT_UNSANITIZED static int supervise(void* data);
  CLEAT_UNSANITIZED void start_and_await_launch(libc::Clone clone, const sigset_t& blocked);

  const Launch& launch;
  const pid_t program = getpid();
  pid_t supervisor = 0;
  pid_t pid = -ETIMEDOUT;
  int launched = 0;
  bool has_died = false;  // already, as at a debugger's breakpoint
  int status = SIGKILL;   // the latest. If the supervisor is killed, so is its child
};

namespace {

constexpr size_t supervisor_stack_size = size_t{256} << 10;
constexpr size_t kernel_mask_size = (NSIG - 1) / 8;

sigset_t all_signals() {
  sigset_t signals;
  sigfillset(&signals);
  sigdelset(&signals, SIGSYS);  // by which a sandbox may answer a system call itself
  return signals;
}

bool may_supervise() {
  // Valgrind ends the program at a clone that it does not know.
  bool under_valgrind = false;
  for_each_loaded_module([&](const Module& module) {
    under_valgrind = contains(module.path, "/vgpreload_core");
    return under_valgrind;
  });
  // A sandbox may forbid waiting.
  return !under_valgrind && waitpid(getpid(), nullptr, WNOHANG) < 0 && errno == ECHILD;
}

}  // namespace

int Subprocess::Supervision::supervise(void* data) {
  auto& self = *static_cast<Supervision*>(data);
  syscall(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
  const uint64_t no_core[2] = {};  // NOLINT(modernize-avoid-c-arrays): it would be the program's
  syscall(SYS_prlimit64, 0, RLIMIT_CORE, no_core, nullptr);
  if (syscall(SYS_getppid) != self.program) return 0;
  const pid_t pid = self.launch(static_cast<pid_t>(syscall(SYS_getpid)));
  self.pid = pid;
  // The program may ignore SIGCHLD, and the status would then be lost. Zeros mean the default.
  const long default_action[8] = {};  // NOLINT(modernize-avoid-c-arrays): no library code
  syscall(SYS_rt_sigaction, SIGCHLD, default_action, nullptr, kernel_mask_size);
  syscall(SYS_prctl, PR_SET_NAME, "cleat-wait");
  __atomic_store_n(&self.launched, 1, __ATOMIC_RELEASE);
  syscall(SYS_futex, &self.launched, FUTEX_WAKE_PRIVATE, 1);
  for (int status = 0;
       pid > 0 && syscall(SYS_wait4, pid, &status, WUNTRACED | WCONTINUED, nullptr) > 0;) {
    __atomic_store_n(&self.status, status, __ATOMIC_RELEASE);
    if (WIFEXITED(status) || WIFSIGNALED(status)) break;
  }
  return 0;
}

void Subprocess::Supervision::start_and_await_launch(libc::Clone clone, const sigset_t& blocked) {
  sigset_t mask;
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &blocked, &mask, kernel_mask_size);
  supervisor = clone(supervise, this, CLONE_VM | CLONE_FILES | CLONE_UNTRACED, this);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, kernel_mask_size);
  const long slice[2] = {0, 2'000'000};  // NOLINT(modernize-avoid-c-arrays): no library code
  // At most 20 s, and still seconds if a program's timer cuts each slice short.
  for (int slices_left = 10'000; supervisor > 0 && slices_left > 0 && !has_died &&
                                 __atomic_load_n(&launched, __ATOMIC_ACQUIRE) == 0;
       --slices_left) {
    syscall(SYS_futex, &launched, FUTEX_WAIT_PRIVATE, 0, slice);
    has_died = syscall(SYS_wait4, supervisor, nullptr, WNOHANG | __WALL, nullptr) != 0;
  }
}

bool Subprocess::start_supervised(const Launch& launch) {
  const libc::Clone clone = libc::bare_clone();
  if (clone == nullptr || !may_supervise()) return false;
  void* memory = mmap(nullptr, supervisor_stack_size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (memory == MAP_FAILED) return false;
  mprotect(memory, static_cast<size_t>(getpagesize()), PROT_NONE);
  void* top = static_cast<char*>(memory) + supervisor_stack_size - sizeof(Supervision);
  auto* supervision = new (top) Supervision{launch};
  supervision->start_and_await_launch(clone, all_signals());
  const bool is_launched = __atomic_load_n(&supervision->launched, __ATOMIC_ACQUIRE) != 0;
  if (supervision->supervisor <= 0 || (supervision->has_died && !is_launched)) {
    munmap(memory, supervisor_stack_size);
    return false;
  }
  supervision_ = supervision;
  is_gone_ = supervision->has_died;
  pid_ = is_launched ? supervision->pid : -ETIMEDOUT;
  if (pid_ == -ETIMEDOUT) kill(supervision->supervisor, SIGKILL);
  return true;
}

Subprocess::Subprocess(const Launch& launch) {
  if (!start_supervised(launch)) {
    const sigset_t blocked = all_signals();
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, &blocked, &mask);
    pid_ = launch(getpid());
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  }
  if (pid_ < 0) {
    error_ = -pid_;
    pid_ = 0;
  }
}

Subprocess::~Subprocess() {
  const auto await_end = [&] {
    const int64_t deadline = monotonic_microseconds() + 1'000'000;
    while (!is_gone_ && awaited() != 0 && monotonic_microseconds() < deadline) {
      is_gone_ = waitpid(awaited(), nullptr, WNOHANG | __WALL) != 0;
      if (!is_gone_) sleep_ms(1);
    }
  };
  if (!is_gone_ && pid_ != 0) {
    const pid_t ended = waitpid(awaited(), nullptr, WNOHANG | __WALL);
    is_gone_ = ended > 0 || (ended < 0 && errno == ECHILD);
    if (!is_gone_) kill(pid_, SIGKILL);
  }
  await_end();
  if (supervision_ == nullptr) return;
  // A process on a wedged GPU outlives SIGKILL, and its supervisor need not wait for that.
  if (!is_gone_) kill(supervision_->supervisor, SIGKILL);
  await_end();
  // Or else a process that is stuck in exec may still be on that stack.
  if (is_gone_ && error_ != ETIMEDOUT) {
    munmap(reinterpret_cast<char*>(supervision_ + 1) - supervisor_stack_size,
           supervisor_stack_size);
  }
}

pid_t Subprocess::awaited() const {
  return supervision_ != nullptr ? supervision_->supervisor : pid_;
}

Child::State Subprocess::look(ChildEnd& ending) {
  if (pid_ == 0 || (is_gone_ && supervision_ == nullptr)) return Child::State::gone;
  int status = 0;
  bool has_status = true;
  if (supervision_ != nullptr) {
    is_gone_ = is_gone_ || waitpid(awaited(), nullptr, WNOHANG | __WALL) != 0;
    status = __atomic_load_n(&supervision_->status, __ATOMIC_ACQUIRE);
    is_stopped_ = WIFSTOPPED(status);
  } else if (const pid_t changed = waitpid(pid_, &status, WNOHANG | WUNTRACED | WCONTINUED);
             changed > 0) {
    is_stopped_ = WIFSTOPPED(status);
    is_gone_ = WIFEXITED(status) || WIFSIGNALED(status);
  } else if (changed < 0) {
    // The program has reaped it or ignores SIGCHLD, or a sandbox forbids waiting.
    has_status = false;
    is_gone_ = errno == ECHILD ||
               contains(read_kernel_file(concat({"/proc/", decimal(pid_), "/stat"})), ") Z");
  }
  if (!is_gone_) return is_stopped_ ? Child::State::suspended : Child::State::running;
  if (has_status) {
    ending = WIFEXITED(status) ? ChildEnd{ChildEnd::Kind::exit, WEXITSTATUS(status)}
                               : end_by_signal(WIFSIGNALED(status) ? WTERMSIG(status) : SIGKILL);
  }
  return Child::State::gone;
}

void Subprocess::signal_group(int number) const {
  if (!is_gone_ && pid_ != 0) kill(-pid_, number);
}

}  // namespace cleat::os
