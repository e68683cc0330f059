/* Loads and unloads a plug-in three times. It does not link OpenCL itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char** arguments) {
  for (int cycle = 0; cycle < 3 && count > 1; ++cycle) {
    void* plugin = dlopen(arguments[1], RTLD_NOW);
    if (plugin == NULL) return puts(dlerror());
    dlclose(plugin);
  }
  return 0;
}
