#include <cxxabi.h>
#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <pthread.h>
#include <stdio_ext.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <cstdlib>
#include <span>

#include "os/files.h"
#include "os/linux/libc.h"
#include "os/modules.h"
#include "os/path.h"

extern "C" FILE* _IO_list_all;  // NOLINT(bugprone-reserved-identifier): the open streams

namespace cleat::os::libc {
namespace {

constinit ExitHandler exit_handler = nullptr;

// exit() runs the thread's destructors before any handler, the latest first.
struct FirstDestructor {
  ~FirstDestructor() { exit_handler(nullptr); }
};

link_map* own_link_map() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_link_map), &info, &map, RTLD_DL_LINKMAP);
  return static_cast<link_map*>(map);
}

}  // namespace

std::string name_and_version() { return concat({"glibc ", gnu_get_libc_version()}); }

const void* own_address() { return gnu_get_libc_version(); }

const void* linker_address() {
  // AT_BASE is 0 in a program that was itself started through ld.so.
  const uintptr_t given = getauxval(AT_BASE);
  return reinterpret_cast<const void*>(given != 0 ? given : _r_debug.r_ldbase);
}

Strings default_folders() {
  Strings folders;
  // The C library's folder gives the distribution's layout, such as /lib/x86_64-linux-gnu, unless
  // the program has brought its own.
  const std::string own = folder_of(module_at(own_address()).value_or(Module()).path);
  if (own.starts_with("/lib")) folders = {own, "/usr" + own};
  if (own.starts_with("/usr/lib")) folders = {own, own.substr(4)};
  for (const char* folder : {"/lib64", "/usr/lib64", "/lib", "/usr/lib"}) add_once(folders, folder);
  return folders;
}

std::string cache_file() { return "/etc/ld.so.cache"; }

std::string own_library() {
  link_map* map = own_link_map();
  if (map == nullptr || *map->l_name == '\0') return {};
  // A relative name is from before any chdir; the dynamic linker noted the folder then.
  std::vector<char> origin(PATH_MAX);
  if (is_absolute(map->l_name) || dlinfo(map, RTLD_DI_ORIGIN, origin.data()) != 0) {
    return map->l_name;
  }
  return path_in(real_path(origin.data()), file_name(map->l_name));
}

Strings search_folders() {
  link_map* map = own_link_map();
  Dl_serinfo sizes{};
  if (map == nullptr || dlinfo(map, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1);
  storage.front() = sizes;
  if (dlinfo(map, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* paths = storage.front().dls_serpath;
  Strings folders;
  for (const auto& path : std::span(paths, sizes.dls_cnt)) folders.emplace_back(path.dls_name);
  return folders;
}

int deep_binding_flag() { return RTLD_DEEPBIND; }

const link_map* first_module() { return _r_debug.r_map; }

// There is no call for this. The lock is the one recursive mutex of glibc's that this thread holds.
void release_linker_lock() {
  auto* state = static_cast<char*>(find_global_symbol("_rtld_global"));
  Dl_info info{};
  void* symbol = nullptr;
  if (state == nullptr || dladdr1(state, &info, &symbol, RTLD_DL_SYMENT) == 0) return;
  const size_t size = symbol != nullptr ? static_cast<ElfW(Sym)*>(symbol)->st_size : 0;
  const long self = syscall(SYS_gettid);
  for (size_t at = 0; at + sizeof(pthread_mutex_t) <= size; at += alignof(pthread_mutex_t)) {
    auto* mutex = reinterpret_cast<pthread_mutex_t*>(state + at);
    if (mutex->__data.__owner == self && mutex->__data.__kind == PTHREAD_MUTEX_RECURSIVE &&
        mutex->__data.__count > 0) {
      pthread_mutex_unlock(mutex);
      return;
    }
  }
}

bool linker_is_busy() { return _r_debug.r_state != r_debug::RT_CONSISTENT; }

void discard_stream_buffers() {
  for (FILE* stream = _IO_list_all; stream != nullptr; stream = stream->_chain) __fpurge(stream);
}

void catch_exit(ExitHandler handler, bool in_copy) {
  exit_handler = handler;
  on_exit([](int status, void* /*data*/) { exit_handler(&status); }, nullptr);
  if (in_copy) {
    static thread_local const FirstDestructor first_destructor;
  }
}

void run_exit_handlers() { abi::__cxa_finalize(nullptr); }

}  // namespace cleat::os::libc
