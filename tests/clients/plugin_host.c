/* Loads and unloads a plug-in three times. It does not link OpenCL itself. A second argument names
 * a loader to open first, from memory, as single-file packagers do. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

int main(int count, char** arguments) {
  if (count > 2) {
    char path[32];
    const int memory = memfd_create("loader", MFD_CLOEXEC);
    sendfile(memory, open(arguments[2], O_RDONLY), NULL, 1 << 30);
    snprintf(path, sizeof path, "/proc/self/fd/%d", memory);
    if (dlopen(path, RTLD_NOW) == NULL) return puts(dlerror());
  }
  for (int cycle = 0; cycle < 3 && count > 1; ++cycle) {
    void* plugin = dlopen(arguments[1], RTLD_NOW);
    if (plugin == NULL) return puts(dlerror());
    dlclose(plugin);
  }
  return 0;
}
