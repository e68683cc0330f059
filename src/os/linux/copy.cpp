// Making a fork of the application harmless: none of its handlers may run, and none of its buffers
// be written.
#include <link.h>
#include <sys/prctl.h>

#include <cstdlib>
#include <exception>

#include "os/child.h"
#include "os/linux/child_protocol.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"

namespace cleat::os {
namespace {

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
  if (libc::linker_is_busy()) _exit(0);
  dl_iterate_phdr([](dl_phdr_info*, size_t, void*) { return 1; }, nullptr);
}

}  // namespace

void run_copy(const std::function<void()>& work, RecordRing& ring, int output, pid_t parent,
              const sigset_t& mask) noexcept {
  setpgid(0, 0);
  prctl(PR_SET_NAME, "cleat-copy");
  forget_signal_handlers();
  libc::discard_stream_buffers();
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (dup2(output, stream) < 0) close(stream);
  }
  close(output);
  check_for_held_locks();
  settle(parent, &ring);
  pthread_sigmask(SIG_SETMASK, &mask, nullptr);
  std::set_terminate(std::abort);
  work();
  in_child::finish();
}

}  // namespace cleat::os
