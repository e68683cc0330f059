#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <sys/auxv.h>

#include <climits>
#include <span>

#include "os/files.h"
#include "os/linux/libc.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat::os::libc {
namespace {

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

std::string own_library(Confinement confinement) {
  link_map* map = own_link_map();
  if (map == nullptr || *map->l_name == '\0') return {};
  // A relative name is from before any chdir; the dynamic linker noted the folder then.
  std::vector<char> origin(PATH_MAX);
  if (is_absolute(map->l_name) || dlinfo(map, RTLD_DI_ORIGIN, origin.data()) != 0) {
    return map->l_name;
  }
  return path_in(real_path(origin.data(), confinement).value_or(origin.data()),
                 file_name(map->l_name));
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

}  // namespace cleat::os::libc
