// Seccomp filters, as a program sets them on itself.
#pragma once

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <vector>

namespace client {

// `action` is for the listed calls, and `otherwise` for the rest.
inline void set_filter(const std::vector<unsigned>& calls, unsigned action,
                       unsigned otherwise = SECCOMP_RET_ALLOW) {
  std::vector<sock_filter> filter = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0)};
  for (const unsigned call : calls) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, action));
  }
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, otherwise));
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0) {
    std::abort();
  }
}

inline void allow_only(std::vector<unsigned> calls) {
  calls.insert(calls.end(), {SYS_brk, SYS_mmap, SYS_munmap, SYS_write, SYS_exit_group});
  set_filter(calls, SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
}

}  // namespace client
