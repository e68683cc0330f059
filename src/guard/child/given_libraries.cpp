#include "guard/child/given_libraries.h"

#include <algorithm>
#include <array>
#include <map>

#include "loader/linker/linker.h"
#include "os/path.h"

namespace cleat {
namespace {

using Pending = std::vector<const ProgramLibrary*>;

bool has_name(const os::Module& module, std::string_view name) {
  return is_same_library_name(module.soname, name) ||
         is_same_library_name(file_name(module.path), name);
}

// A library must find its needs loaded, or it might get other files than it has in the program.
void add_after_its_needs(const ProgramLibrary* library, Pending& pending,
                         std::vector<HostLibrary>& list) {
  std::erase(pending, library);
  for (const auto& name : Strings(read_binary(library->module.path, Detail::linking)->needed)) {
    const auto need = std::ranges::find_if(
        pending, [&](const ProgramLibrary* other) { return has_name(other->module, name); });
    if (need != pending.end()) add_after_its_needs(*need, pending, list);
  }
  list.push_back({library->module.path});
}

// In a fresh process, and with the driver itself.
Strings libraries_linked_by(const std::string& driver, const Host& host) {
  Strings linked;
  for (const auto& dependency : Linker(host.library_folders).closure(driver)) {
    linked.push_back(dependency.path.empty() ? dependency.name : dependency.path);
  }
  return linked;
}

std::vector<Symbol> exports_of(const std::string& file) {
  return std::move((*read_binary(file, Detail::symbols)).exports);
}

// Older linkers put these in every library.
bool is_linkers_mark(std::string_view name) {
  constexpr std::array marks = {"_init",      "_fini",       "_end",          "_edata",
                                "_etext",     "__bss_start", "__bss_start__", "__bss_end__",
                                "_bss_end__", "__end__",     "__data_start"};
  return std::ranges::count(marks, name) != 0;
}

// The version of each symbol that these files define. The C library's are left out: nothing that a
// child opens can come before that.
std::map<std::string, std::string> symbols_defined_in(const Strings& libraries) {
  std::map<std::string, std::string> versions;
  for (const auto& library : libraries) {
    if (is_bare_name(library) || library_stem(library) == "libc") continue;
    for (auto& symbol : exports_of(library)) {
      versions.emplace(std::move(symbol.name), std::move(symbol.version));
    }
  }
  return versions;
}

bool overrides(const Symbol& symbol, const std::map<std::string, std::string>& versions) {
  const auto own = versions.find(symbol.name);
  if (symbol.is_weak || own == versions.end() || is_linkers_mark(symbol.name)) return false;
  return symbol.version.empty() || own->second.empty() || symbol.version == own->second;
}

}  // namespace

GivenLibraries::GivenLibraries(const Program& program, const Host& host, std::string driver,
                               const std::vector<HostLibrary>& clashing, BySymbol by_symbol)
    : program_(program), driver_(std::move(driver)), by_symbol_(by_symbol) {
  for (const auto& library : clashing) given_.push_back(library.path);
  add_in_place_of(libraries_linked_by(driver_, host));
}

void GivenLibraries::add_for_rival(const std::string& rival, const Host& host) {
  for (const auto& library : libraries_linked_by(rival, host)) {
    if (library != rival) add_by_name(library);
  }
}

bool GivenLibraries::add_for(const DriverRun& run) {
  const auto before = in_order();
  Strings libraries = run.libraries;
  append(libraries, run.missed_libraries);
  add_in_place_of(libraries);
  return in_order() != before;
}

void GivenLibraries::add_in_place_of(const Strings& libraries) {
  const size_t known = used_.size();
  for (const auto& library : libraries) add_once(used_, library);
  for (size_t at = known; at < used_.size(); ++at) {
    if (used_[at] != driver_) add_by_name(used_[at]);
  }
  if (by_symbol_ == BySymbol::yes && used_.size() > known) add_by_symbol();
}

void GivenLibraries::add_by_name(const std::string& library) {
  for (const auto& [module, is_global] : program_.libraries) {
    if (!has_name(module, file_name(library))) continue;
    if (is_bare_name(library) || !os::is_same_file(module.path, library)) {
      add_once(given_, module.path);
    }
  }
}

// A symbol is bound to the first global library that has it.
void GivenLibraries::add_by_symbol() {
  auto versions = symbols_defined_in(used_);
  for (const auto& library : program_.libraries) {
    if (!library.is_global) continue;
    const std::string& path = library.module.path;
    const auto is_it = [&](const std::string& used) { return os::is_same_file(path, used); };
    const bool is_drivers_too = std::ranges::any_of(used_, is_it);
    for (const auto& symbol : exports_of(path)) {
      if (is_drivers_too) {
        versions.erase(symbol.name);
      } else if (overrides(symbol, versions)) {
        add_once(given_, path);
      }
    }
  }
}

std::vector<HostLibrary> GivenLibraries::in_order() const {
  Pending pending;
  for (const auto& library : program_.libraries) {
    if (!contains(left_out_, library.module.path)) pending.push_back(&library);
  }
  std::vector<HostLibrary> list;
  for (const ProgramLibrary* library : Pending(pending)) {
    if (contains(given_, library->module.path) && std::ranges::count(pending, library) != 0) {
      add_after_its_needs(library, pending, list);
    }
  }
  // The global ones are opened a second time, so that symbols are searched in the program's order.
  for (const auto& [module, is_global] : program_.libraries) {
    if (is_global && std::ranges::count(list, module.path, &HostLibrary::path) != 0) {
      list.push_back({module.path, true});
    }
  }
  return list;
}

}  // namespace cleat
