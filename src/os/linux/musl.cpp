// In musl, the C library and the dynamic linker are one file.
#include <cstdlib>
#include <cstring>

#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat::os::libc {
namespace {

Strings folders_in(std::string_view list) { return split_list(replace_all(list, "\n", ":"), ':'); }

}  // namespace

std::string name_and_version() { return "musl"; }  // which does not tell its version

const void* own_address() { return std::strerror(0); }

const void* linker_address() { return own_address(); }

Strings default_folders() {
  // PREFIX/lib/ld-musl-x86_64.so.1 reads PREFIX/etc/ld-musl-x86_64.path.
  const std::string linker = module_at(own_address()).value_or(Module()).path;
  const std::string_view name = file_name(linker);
  const Strings listed = folders_in(read_kernel_file(
      concat({folder_of(folder_of(linker)), "/etc/", name.substr(0, name.find('.')), ".path"})));
  return listed.empty() ? folders_in("/lib:/usr/local/lib:/usr/lib") : listed;
}

std::string cache_file() { return {}; }

std::string own_library(Confinement confinement) {
  const auto own = module_at(reinterpret_cast<void*>(&own_library));
  if (!own || own->soname.empty()) return {};
  return absolute(own->path, confinement).value_or(own->path);
}

Strings search_folders() {
  const char* list = secure_getenv("LD_LIBRARY_PATH");
  return list != nullptr ? folders_in(list) : Strings();
}

int deep_binding_flag() { return 0; }

}  // namespace cleat::os::libc
