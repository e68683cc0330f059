// A program in a sandbox of its own making. It lists the devices, and runs a kernel on each.
//
//   locked_after_listing   then only memory and its output are allowed
//   as_for_khronos         only the kinds of call that the Khronos loader makes, from the start
//   pid_namespace          it starts a worker in a new one afterwards
//   no_children            it is refused every execve, as a child is under fapolicyd
//   container COMMAND...   runs the command under a filter that only refuses a call
//   service COMMAND...     or under one that kills for memfd_create, as systemd's manual advises
#include <sched.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "clients/basics.h"
#include "clients/filter.h"

namespace {

using namespace client;

void use_devices() {
  list_devices();
  run_kernels_on_every_device();
}

void start_worker() {
  const pid_t worker = fork();
  if (worker == 0) _exit(getpid());
  int status = 0;
  waitpid(worker, &status, 0);
  say("the worker was number " + std::to_string(WEXITSTATUS(status)));
}

}  // namespace

int main(int count, char** arguments) {
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  const std::string habit = arguments[1];
  if (habit == "container") set_filter({SYS_reboot}, SECCOMP_RET_ERRNO | EPERM);
  if (habit == "service") set_filter({SYS_memfd_create}, SECCOMP_RET_KILL_PROCESS);
  if (count > 2) return execvp(arguments[2], arguments + 2);
  if (habit == "locked_after_listing") {
    platforms();
    allow_only({});
  }
  if (habit == "as_for_khronos") {
    allow_only({SYS_openat, SYS_read, SYS_pread64, SYS_lseek, SYS_close, SYS_fstat, SYS_newfstatat,
                SYS_getdents64, SYS_mprotect, SYS_futex, SYS_getrandom});
  }
  if (habit == "no_children") set_filter({SYS_execve}, SECCOMP_RET_ERRNO | EPERM);
  if (habit == "pid_namespace" && unshare(CLONE_NEWPID) != 0) std::abort();
  prove_cleat();
  use_devices();
  if (habit == "pid_namespace") start_worker();
}
