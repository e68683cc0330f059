#include "os/linux/symbols.h"

#include <algorithm>
#include <span>

#include "os/linux/libc.h"

namespace cleat::os {
namespace {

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

// Either kind of ELF hash table: buckets, each with the first symbol of a chain.
class SymbolTable {
 public:
  explicit SymbolTable(const Module& module)
      : symbols_(dynamic_table<ElfW(Sym)>(module, DT_SYMTAB)),
        names_(dynamic_table<char>(module, DT_STRTAB)),
        gnu_(dynamic_table<uint32_t>(module, DT_GNU_HASH)) {
    if (symbols_ == nullptr || names_ == nullptr) return;
    if (gnu_ != nullptr) {
      buckets_ = {gnu_ + 4 + gnu_[2] * (sizeof(void*) / 4), gnu_[0]};
    } else if (const auto* table = dynamic_table<uint32_t>(module, DT_HASH)) {
      buckets_ = {table + 2, table[0]};
    }
  }

  std::span<const uint32_t> buckets() const { return buckets_; }
  const ElfW(Sym) & at(uint32_t index) const { return symbols_[index]; }
  const char* name_at(uint32_t index) const { return names_ + symbols_[index].st_name; }

  const ElfW(Sym) * find(std::string_view name) const {
    if (buckets_.empty()) return nullptr;
    for (uint32_t index = buckets_[hash(name) % buckets_.size()]; index != 0; index = next(index)) {
      if (at(index).st_value != 0 && name == name_at(index)) return &at(index);
    }
    return nullptr;
  }

 private:
  uint32_t hash(std::string_view name) const {
    uint32_t value = gnu_ != nullptr ? 5381 : 0;
    for (const char letter : name) {
      value = value * (gnu_ != nullptr ? 33 : 16) + static_cast<unsigned char>(letter);
      if (gnu_ == nullptr) value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF;
    }
    return value;
  }

  uint32_t next(uint32_t index) const {
    const uint32_t* chains = buckets_.data() + buckets_.size();
    if (gnu_ == nullptr) return chains[index];
    return (chains[index - gnu_[1]] & 1) != 0 ? 0 : index + 1;
  }

  const ElfW(Sym) * symbols_;
  const char* names_;
  const uint32_t* gnu_;
  std::span<const uint32_t> buckets_;
};

void* address_in(const Module& module, std::string_view name) {
  const auto* symbol = symbol_in(module, name);
  return symbol != nullptr ? reinterpret_cast<void*>(module.base + symbol->st_value) : nullptr;
}

Strings libraries_needed_by(const Module& module) {
  Strings names;
  const auto* strings = dynamic_table<char>(module, DT_STRTAB);
  for (const auto* entry = static_cast<const ElfW(Dyn)*>(module.dynamic_section);
       strings != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED) names.emplace_back(strings + entry->d_un.d_val);
  }
  return names;
}

}  // namespace

std::optional<uintptr_t> dynamic_entry(const Module& module, int64_t tag) {
  for (const auto* entry = static_cast<const ElfW(Dyn)*>(module.dynamic_section);
       entry != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_ptr;
  }
  return std::nullopt;
}

std::string soname_of(const Module& module) {
  const auto* strings = dynamic_table<char>(module, DT_STRTAB);
  const auto at = dynamic_entry(module, DT_SONAME);
  return at && strings != nullptr ? strings + *at : "";
}

const ElfW(Sym) * symbol_in(const Module& module, std::string_view name) {
  return SymbolTable(module).find(name);
}

void* first_export(std::string_view name) {
  void* address = nullptr;
  for_each_loaded_module([&](const Module& module) {
    address = address_in(module, name);
    return address != nullptr;
  });
  return address;
}

bool exports(const Module& module, std::string_view name) {
  bool is_defined = false;
  // Another thread may have unloaded it since.
  for_each_loaded_module([&](const Module& loaded) {
    if (loaded.dynamic_section != module.dynamic_section) return false;
    const auto* symbol = symbol_in(loaded, name);
    is_defined = symbol != nullptr && symbol->st_shndx != SHN_UNDEF;
    return true;
  });
  return is_defined;
}

void* export_of(const Library& library, const char* name) {
  const auto module = library.module();
  if (!module) return nullptr;
  void* address = address_in(*module, name);
  Strings needed = libraries_needed_by(*module);
  for (size_t at = 0; at < needed.size() && address == nullptr; ++at) {
    for_each_loaded_module([&](const Module& other) {
      if (other.soname != needed[at] && other.path != needed[at] &&
          !other.path.ends_with('/' + needed[at])) {
        return false;
      }
      address = address_in(other, name);
      for (const auto& further : libraries_needed_by(other)) add_once(needed, further);
      return true;
    });
  }
  return address;
}

// No function says whether a library is global, so a few of its symbols are looked up.
bool is_global(const Module& module) {
  constexpr size_t most_names = 8;
  Strings names;
  // Another thread may have unloaded it since.
  for_each_loaded_module([&](const Module& loaded) {
    if (loaded.dynamic_section != module.dynamic_section) return false;
    const SymbolTable table(loaded);
    for (const uint32_t index : table.buckets()) {
      if (names.size() == most_names) break;
      if (index == 0 || table.at(index).st_shndx == SHN_UNDEF) continue;
      // A unique symbol is found wherever it is.
      if (ELF32_ST_BIND(table.at(index).st_info) <= STB_WEAK) {
        names.emplace_back(table.name_at(index));
      }
    }
    return true;
  });
  return std::ranges::any_of(names, [&](const std::string& name) {
    return module.range.holds(find_global_symbol(name.c_str()));
  });
}

bool can_bind_deeply() {
  bool replaces_malloc = false;
  for_each_loaded_module([&](const Module& module) {
    if (module.range.holds(libc::own_address())) return true;
    const auto* symbol = symbol_in(module, "malloc");
    replaces_malloc = symbol != nullptr && symbol->st_shndx != SHN_UNDEF;
    return replaces_malloc;
  });
  return libc::deep_binding_flag() != 0 && !replaces_malloc;
}

}  // namespace cleat::os
