// Making a fork of the application harmless: none of its handlers may run, and none of its buffers
// be written.
#include <link.h>
#include <stdio_ext.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <exception>

#include "os/child.h"
#include "os/linux/child_protocol.h"
#include "os/linux/descriptor.h"

extern "C" FILE* _IO_list_all;  // NOLINT(bugprone-reserved-identifier): glibc's open streams

namespace cleat::os {
namespace {

// exit() runs the thread's destructors before any handler, the latest first.
struct FirstDestructor {
  ~FirstDestructor() { end_with_exit(false, 0); }
};

void forget_signal_handlers() {
  for (int number = 1; number < NSIG; ++number) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) {
      signal(number, SIG_DFL);
    }
  }
}

// Another thread may have been inside the dynamic linker or the C library at the fork. A copy that
// stops or stalls here is made again.
void check_for_held_locks() {
  if (_r_debug.r_state != r_debug::RT_CONSISTENT) _exit(0);
  dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 1; }, nullptr);
  static thread_local const FirstDestructor first_destructor;
}

}  // namespace

void run_copy(const std::function<void()>& work, RecordRing& ring, int output, pid_t parent,
              const sigset_t& mask) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "cleat-copy");
  forget_signal_handlers();
  for (FILE* stream = _IO_list_all; stream != nullptr; stream = stream->_chain) __fpurge(stream);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (dup2(output, stream) < 0) close(stream);
  }
  close(output);
  settle(parent, &ring);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  std::set_terminate(std::abort);
  check_for_held_locks();
  work();
  in_child::finish();
}

}  // namespace cleat::os
