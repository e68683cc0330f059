// Preloaded into Wine. See host_calls.h.
#include <dlfcn.h>
#include <sys/mman.h>

#include "fakes/bridge/host_calls.h"

__attribute__((constructor)) static void leave_host_calls() {
  void* page = mmap(bridge::host_calls(), sizeof(bridge::HostCalls), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  if (page == bridge::host_calls()) *bridge::host_calls() = {dlopen, dlsym, mprotect, msync};
}
