#include "os/modules.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <span>

#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/linux/libc.h"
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

std::optional<uintptr_t> dynamic_entry(const Module& module, int64_t tag) {
  for (const auto* entry = static_cast<const ElfW(Dyn)*>(module.dynamic_section);
       entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return std::nullopt;
}

// The dynamic linker relocates these entries on some systems and not on others.
template <class Element>
const Element* dynamic_table(const Module& module, int64_t tag) {
  const auto address = dynamic_entry(module, tag);
  for (const uintptr_t base : {uintptr_t{0}, module.base}) {
    const auto* table = reinterpret_cast<const Element*>(base + address.value_or(0));
    if (address && module.range.holds(table)) return table;
  }
  return nullptr;
}

// The first symbol of each chain of its hash table.
std::span<const uint32_t> hash_buckets(const Module& module) {
  if (const auto* table = dynamic_table<uint32_t>(module, DT_GNU_HASH)) {
    return {table + 4 + table[2] * (sizeof(void*) / 4), table[0]};
  }
  const auto* table = dynamic_table<uint32_t>(module, DT_HASH);
  return table != nullptr ? std::span(table + 2, table[0]) : std::span<const uint32_t>();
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
  const auto* strings = dynamic_table<char>(module, DT_STRTAB);
  if (const auto at = dynamic_entry(module, DT_SONAME); at && strings != nullptr) {
    module.soname = strings + *at;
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

}  // namespace

void* Library::find(const char* symbol) const { return without_error(dlsym(handle, symbol)); }

std::optional<Module> Library::module() const {
  link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0) return std::nullopt;
  return module_at(map->l_ld);
}

// RTLD_DEFAULT would keep the symbol's library loaded for as long as Cleat is.
void* find_global_symbol(const char* name) {
  return without_error(dlsym(dlopen(nullptr, RTLD_LAZY), name));
}

// There is no call for this, so a few of its symbols are looked up.
bool is_global(const Module& module) {
  const auto* symbols = dynamic_table<ElfW(Sym)>(module, DT_SYMTAB);
  const auto* strings = dynamic_table<char>(module, DT_STRTAB);
  int left = symbols != nullptr && strings != nullptr ? 8 : 0;
  for (const uint32_t index : hash_buckets(module)) {
    if (left == 0) break;
    if (index == 0 || symbols[index].st_shndx == SHN_UNDEF) continue;
    // A unique symbol is found wherever it is.
    if (ELF32_ST_BIND(symbols[index].st_info) > STB_WEAK) continue;
    if (module.range.holds(find_global_symbol(strings + symbols[index].st_name))) return true;
    --left;
  }
  return false;
}

bool has_deep_binding() { return libc::deep_binding_flag() != 0; }

Strings rivals_for_malloc() {
  Strings rivals;
  for (const auto& module : loaded_modules()) {
    if (module.range.holds(libc::own_address())) {
      return module.range.holds(reinterpret_cast<void*>(&malloc)) ? Strings() : rivals;
    }
    rivals.push_back(module.path.empty() ? program_file() : module.path);
  }
  return rivals;
}

Library open_library(const std::string& path, Binding binding) {
  // dlopen is declared not to throw, so a constructor's exception would end the program here.
  void* (*volatile const open)(const char*, int) = dlopen;
  const int scope = binding == Binding::deep ? libc::deep_binding_flag() : RTLD_LOCAL;
  // A failure runs no constructor, and so leaves nothing behind.
  void* handle =
      binding != Binding::lazy ? without_error(open(path.c_str(), RTLD_NOW | scope)) : nullptr;
  if (handle == nullptr) handle = open(path.c_str(), RTLD_LAZY | scope);
  if (handle != nullptr) return {handle, {}};
  const char* error = dlerror();
  return {nullptr, error != nullptr ? error : path};
}

bool dlopen_is_wrapped() {
  const auto provider = module_at(reinterpret_cast<void*>(&dlopen));
  return provider && !provider->range.holds(libc::own_address()) &&
         !provider->soname.starts_with("libdl.so");
}

std::string own_file() {
  const std::string library = libc::own_library();
  return library.empty() ? program_file() : library;
}

std::string program_file() { return read_link("/proc/self/exe"); }

void pin_own_file() {}  // linked with -z nodelete

Strings process_library_folders() {
  Strings folders = libc::search_folders();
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
  // Not a plain static, whose guard a fork could leave locked.
  static constinit std::atomic<const Strings*> known{nullptr};
  if (const Strings* found = known) return *found;
  Strings folders = libc::default_folders();
  auto copy = std::make_unique<const Strings>(folders);
  if (const Strings* none = nullptr; known.compare_exchange_strong(none, copy.get())) {
    (void)copy.release();
  }
  return folders;
}

std::string linker_cache_file() { return libc::cache_file(); }

}  // namespace cleat::os
