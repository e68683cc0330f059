// Tools that users preload. Each macro builds one.
#include <spawn.h>

#include <cstdlib>
#include <vector>

#include "clients/system.h"
#include "loader/api/api.h"

namespace {

template <class Pointer>
Pointer next_definition(const char* name) {
  return reinterpret_cast<Pointer>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#ifdef WRAPS_DLOPEN
// As VirtualGL does. The dynamic linker now sees this library as the caller, with its search path.
TEST_EXPORT void* dlopen(const char* file, int mode) {
  void* volatile handle = next_definition<decltype(&dlopen)>("dlopen")(file, mode);  // no tail call
  return handle;
}
#endif

#ifdef TRACES_OPENCL
TEST_EXPORT cl_int clFinish(cl_command_queue queue) {
  std::puts("traced clFinish");
  return next_definition<decltype(&clFinish)>("clFinish")(queue);
}

TEST_EXPORT cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t size,
                                     void* value, size_t* size_ret) {
  std::puts("traced clGetPlatformInfo");
  return next_definition<decltype(&clGetPlatformInfo)>("clGetPlatformInfo")(platform, name, size,
                                                                            value, size_ret);
}

// It also looks at the platforms in every process that it is loaded into.
__attribute__((constructor)) static void look_at_platforms() {
  cl_uint count = 0;
  if (const auto list =
          test_system::loader_function<decltype(&clGetPlatformIDs)>("clGetPlatformIDs")) {
    list(0, nullptr, &count);
  }
}
#endif

#ifdef LOGS_ITS_STARTS
__attribute__((constructor)) static void log_start() {
  FILE* log = std::fopen("starts", "a");
  std::fputs("started\n", log);
  std::fclose(log);
}
#endif

#ifdef KEEPS_FILES
// A library of a program's. It has a log and a PID file for as long as it is loaded.
static FILE* own_log = nullptr;

__attribute__((constructor)) static void open_files() {
  own_log = std::fopen("program.log", "w");
  std::fputs("loaded\n", own_log);
  std::fflush(own_log);
  std::fclose(std::fopen("program.pid", "w"));
}

__attribute__((destructor)) static void close_files() {
  std::fputs(std::remove("program.pid") == 0 ? "unloaded\n" : "no PID file\n", own_log);
  std::fclose(own_log);
}

// These tempt a loader to open it in a child.
TEST_EXPORT void host_hook() {}
TEST_EXPORT __attribute__((weak)) int helper_at_once() { return 1; }
#endif

#ifdef SPAWNS_THROUGH_EMULATOR
// Without binfmt_misc, an emulated program cannot start another of its kind by itself.
TEST_EXPORT int posix_spawn(pid_t* pid, const char* path, const posix_spawn_file_actions_t* actions,
                            const posix_spawnattr_t* attributes, char* const* argv,
                            char* const* envp) {
  std::string program = std::getenv("QEMU_LD_PREFIX") + std::string(path);
  std::vector<char*> arguments = {std::getenv("FAKE_EMULATOR"), program.data()};
  while (*argv != nullptr) arguments.push_back(*++argv);
  return next_definition<decltype(&posix_spawn)>("posix_spawn")(pid, arguments[0], actions,
                                                                attributes, arguments.data(), envp);
}
#endif
