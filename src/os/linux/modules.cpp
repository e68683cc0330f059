#include "os/modules.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <link.h>

#include <algorithm>
#include <climits>
#include <span>

#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/path.h"

namespace cleat::os {
namespace {

using Segment = ElfW(Phdr);

std::span<const Segment> segments_of(const dl_phdr_info& info) {
  return {info.dlpi_phdr, info.dlpi_phnum};
}

Range range_of(const dl_phdr_info& info, const Segment& segment) {
  const uintptr_t begin = info.dlpi_addr + segment.p_vaddr;
  return {begin, begin + segment.p_memsz};
}

const Segment* segment_at(const dl_phdr_info& info, const void* address) {
  if (reinterpret_cast<uintptr_t>(address) < info.dlpi_addr) return nullptr;
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type == PT_LOAD && range_of(info, segment).holds(address)) return &segment;
  }
  return nullptr;
}

// `visit` returns true to stop.
template <class Visit>
void for_each_loaded(Visit visit) {
  dl_iterate_phdr([](dl_phdr_info* info, size_t,
                     void* data) { return (*static_cast<Visit*>(data))(*info) ? 1 : 0; },
                  &visit);
}

std::string soname_of(const dl_phdr_info& info, const Segment& dynamic) {
  uintptr_t strings = 0;
  std::optional<uintptr_t> offset;
  for (const auto* entry = reinterpret_cast<const ElfW(Dyn)*>(range_of(info, dynamic).begin);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
    if (entry->d_tag == DT_SONAME) offset = entry->d_un.d_val;
  }
  if (!offset) return {};
  // The dynamic linker relocates this entry on some architectures and not on others.
  for (const uintptr_t base : {uintptr_t{0}, uintptr_t{info.dlpi_addr}}) {
    const auto* name = reinterpret_cast<const char*>(base + strings + *offset);
    if (segment_at(info, name) != nullptr) return name;
  }
  return {};
}

Module module_of(const dl_phdr_info& info) {
  Module module{info.dlpi_name != nullptr ? info.dlpi_name : "", {}, {UINTPTR_MAX, 0}, {}};
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type == PT_DYNAMIC) module.soname = soname_of(info, segment);
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_X) != 0) module.code = range_of(info, segment);
    module.range.begin = std::min(module.range.begin, range_of(info, segment).begin);
    module.range.end = std::max(module.range.end, range_of(info, segment).end);
  }
  return module;
}

// For code outside every library, such as generated thunks.
Range mapped_code_around(const void* address) {
  for (const auto& line : split_list(read_kernel_file("/proc/self/maps"), '\n')) {
    char* rest = nullptr;
    Range range;
    range.begin = strtoul(line.c_str(), &rest, 16);
    if (*rest != '-') continue;
    range.end = strtoul(rest + 1, &rest, 16);
    if (!range.holds(address)) continue;
    return contains(std::string_view(rest).substr(0, 5), "x") ? range : Range{};
  }
  return {};
}

void* without_error(void* symbol) {
  if (symbol == nullptr) dlerror();  // or the application's next dlerror() would report it
  return symbol;
}

link_map* own_link_map() {
  Dl_info info{};
  void* map = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_link_map), &info, &map, RTLD_DL_LINKMAP);
  return static_cast<link_map*>(map);
}

}  // namespace

void* Library::find(const char* symbol) const { return without_error(dlsym(handle, symbol)); }

std::optional<Module> Library::module() const {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return std::nullopt;
  return module_at(map->l_ld);
}

void* find_global_symbol(const char* name) { return without_error(dlsym(RTLD_DEFAULT, name)); }

Library open_library(const std::string& path) {
  if (void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return {handle, {}};
  const char* error = dlerror();
  return {nullptr, error != nullptr ? error : path};
}

bool dlopen_is_wrapped() {
  const auto provider = module_at(reinterpret_cast<void*>(&dlopen));
  return provider && !provider->soname.starts_with("libc.so") &&
         !provider->soname.starts_with("libdl.so");
}

std::string own_file() {
  link_map* map = own_link_map();
  if (map == nullptr || *map->l_name == '\0') return program_file();
  // A relative name is from before any chdir; the dynamic linker noted the folder then.
  std::vector<char> origin(PATH_MAX);
  if (is_absolute(map->l_name) || dlinfo(map, RTLD_DI_ORIGIN, origin.data()) != 0) {
    return map->l_name;
  }
  return path_in(real_path(origin.data()), file_name(map->l_name));
}

std::string program_file() { return read_link("/proc/self/exe"); }

void pin_own_file() {}  // linked with -z nodelete

Strings process_library_folders() {
  link_map* map = own_link_map();
  Dl_serinfo sizes{};
  if (map == nullptr || dlinfo(map, RTLD_DI_SERINFOSIZE, &sizes) != 0) return {};
  std::vector<Dl_serinfo> storage(sizes.dls_size / sizeof sizes + 1);
  storage.front() = sizes;
  if (dlinfo(map, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  const Dl_serpath* paths = storage.front().dls_serpath;
  Strings folders;
  for (const auto& path : std::span(paths, sizes.dls_cnt)) folders.emplace_back(path.dls_name);
  // The list ends with the system's folders, which come after the linker's cache.
  Strings system = system_library_folders();
  while (!folders.empty() && std::erase(system, folders.back()) > 0) folders.pop_back();
  return folders;
}

std::vector<Module> loaded_modules() {
  std::vector<Module> modules;
  for_each_loaded([&](const dl_phdr_info& info) {
    modules.push_back(module_of(info));
    return false;
  });
  return modules;
}

std::optional<Module> module_at(const void* address) {
  std::optional<Module> module;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (segment_at(info, address) != nullptr) module = module_of(info);
    return module.has_value();
  });
  return module;
}

Range code_around(const void* address) {
  std::optional<Range> code;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (const Segment* segment = segment_at(info, address)) {
      code = (segment->p_flags & PF_X) != 0 ? range_of(info, *segment) : Range{};
    }
    return code.has_value();
  });
  if (code) return *code;
  char byte = 0;
  return read_memory(address, &byte, 1) == 1 ? mapped_code_around(address) : Range{};
}

Strings system_library_folders() {
  Strings folders;
  // The C library's folder gives the distribution's layout, such as /lib/x86_64-linux-gnu, unless
  // the program has brought its own.
  const std::string own = folder_of(module_at(gnu_get_libc_version()).value_or(Module()).path);
  if (own.starts_with("/lib")) folders = {own, "/usr" + own};
  if (own.starts_with("/usr/lib")) folders = {own, own.substr(4)};
  for (const char* folder : {"/lib64", "/usr/lib64", "/lib", "/usr/lib"}) add_once(folders, folder);
  return folders;
}

std::string linker_cache_file() { return "/etc/ld.so.cache"; }

}  // namespace cleat::os
