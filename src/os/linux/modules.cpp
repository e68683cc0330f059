#include "os/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <memory>
#include <span>

#include "base/share.h"
#include "os/exceptions.h"
#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"
#include "os/linux/mappings.h"
#include "os/linux/symbols.h"
#include "os/memory.h"
#include "os/path.h"
#include "os/process_lock.h"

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
void for_each_loaded(const std::function<bool(const dl_phdr_info&)>& visit) {
  struct Walk {
    const std::function<bool(const dl_phdr_info&)>& visit;
    std::exception_ptr thrown;
  } walk{visit, nullptr};
  // No exception may pass through the C library, which would load its own unwinder for it.
  const auto step = [](dl_phdr_info* info, size_t, void* data) {
    try {
      return static_cast<Walk*>(data)->visit(*info) ? 1 : 0;
    } catch (...) {
      static_cast<Walk*>(data)->thrown = std::current_exception();
      return 1;
    }
  };
  dl_iterate_phdr(step, &walk);
  if (walk.thrown) std::rethrow_exception(walk.thrown);
}

Module module_of(const dl_phdr_info& info) {
  Module module{
      info.dlpi_name != nullptr ? info.dlpi_name : "", {}, {UINTPTR_MAX, 0}, {}, info.dlpi_addr};
  for (const auto& segment : segments_of(info)) {
    if (segment.p_type == PT_DYNAMIC) {
      module.dynamic_section = reinterpret_cast<const void*>(range_of(info, segment).begin);
    }
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_X) != 0) module.code = range_of(info, segment);
    module.range.begin = std::min(module.range.begin, range_of(info, segment).begin);
    module.range.end = std::max(module.range.end, range_of(info, segment).end);
  }
  module.soname = soname_of(module);
  return module;
}

void* without_error(void* symbol) {
  if (symbol == nullptr) dlerror();  // or the application's next dlerror() would report it
  return symbol;
}

}  // namespace

void* Library::find(const char* symbol) const {
  assert_no_lock_is_held();
  return without_error(dlsym(handle, symbol));
}

std::optional<Module> Library::module() const {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return std::nullopt;
  return module_at(map->l_ld);
}

// RTLD_DEFAULT would keep the symbol's library loaded for as long as Cleat is.
void* find_global_symbol(const char* name) {
  assert_no_lock_is_held();
  return without_error(dlsym(dlopen(nullptr, RTLD_LAZY), name));
}

Library open_library(const std::string& path, Binding binding) {
  assert_no_lock_is_held();
  // dlopen is declared not to throw, so a constructor's exception would end the program here.
  void* (*volatile const may_throw)(const char*, int) = dlopen;
  const auto open = [&](int flags) { return call_foreign(may_throw, path.c_str(), flags); };
  int scope = binding == Binding::global ? RTLD_GLOBAL : RTLD_LOCAL;
  if (binding == Binding::deep) scope = libc::deep_binding_flag();
  // A failure runs no constructor, and so leaves nothing behind.
  const bool at_once = binding == Binding::at_once || binding == Binding::deep;
  void* handle = at_once ? without_error(open(RTLD_NOW | scope)) : nullptr;
  if (handle == nullptr) handle = open(RTLD_LAZY | scope);
  if (handle != nullptr) return {handle, {}};
  const char* error = dlerror();
  return {nullptr, error != nullptr ? error : path};
}

bool dlopen_is_wrapped() {
  const auto provider = module_at(reinterpret_cast<void*>(&dlopen));
  return provider && !provider->range.holds(libc::own_address()) &&
         !provider->soname.starts_with("libdl.so");
}

std::string own_file(Confinement confinement) {
  assert_no_lock_is_held();
  const std::string library = libc::own_library(confinement);
  return library.empty() ? program_file(confinement) : library;
}

std::string program_file(Confinement confinement) {
  if (!allows_only_plain_calls(confinement)) return read_link("/proc/self/exe");
  return mapping_at(reinterpret_cast<const void*>(getauxval(AT_PHDR))).value_or(Mapping()).file;
}

void pin_own_file() {}  // linked with -z nodelete

Strings process_library_folders() {
  assert_no_lock_is_held();
  Strings folders = libc::search_folders();
  // The list ends with the system's folders, which come after the linker's cache.
  Strings system = system_library_folders();
  while (!folders.empty() && std::erase(system, folders.back()) > 0) folders.pop_back();
  return folders;
}

void for_each_loaded_module(const std::function<bool(const Module&)>& visit) {
  for_each_loaded([&](const dl_phdr_info& info) { return visit(module_of(info)); });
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

std::optional<Range> known_memory_around(const void* address, Access access) {
  // No system maps the lowest addresses, so a small number is never a valid pointer.
  if (reinterpret_cast<uintptr_t>(address) < 8 * smallest_page) return Range{};
  const uint32_t flag = access == Access::execute ? PF_X : PF_R;
  std::optional<Range> found;
  for_each_loaded([&](const dl_phdr_info& info) {
    if (const Segment* segment = segment_at(info, address)) {
      found = (segment->p_flags & flag) != 0 ? range_of(info, *segment) : Range{};
    }
    return found.has_value();
  });
  return found;
}

Strings system_library_folders() {
  // Not a plain static, whose guard a fork could leave locked.
  static constinit std::atomic<const Strings*> known{nullptr};
  if (const Strings* found = known) return *found;
  return *share(known, std::make_unique<Strings>(libc::default_folders()));
}

std::string linker_cache_file() { return libc::cache_file(); }

}  // namespace cleat::os
