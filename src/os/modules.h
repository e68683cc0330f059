// The libraries of this process.
#pragma once

#include "base/text.h"
#include "os/confinement.h"

namespace cleat::os {

struct Range {
  bool holds(const void* address) const {
    const auto number = reinterpret_cast<uintptr_t>(address);
    return number >= begin && number < end;
  }
  uintptr_t begin = 0;
  uintptr_t end = 0;
};

struct Module {
  std::string path;
  std::string soname;
  Range range{};
  Range code{};        // a part of it that is known to be executable, if any
  uintptr_t base = 0;  // ELF: what its addresses are relative to
  const void* dynamic_section = nullptr;
};

// A library that stays loaded for the rest of the process.
struct Library {
  // Also searches the library's dependencies, on systems that do.
  void* find(const char* symbol) const;
  std::optional<Module> module() const;

  void* handle = nullptr;
  std::string error;
};

// When a library's symbols are looked up, and where first. What cannot be found at once is left
// until it is called. `global` is lazy, and lets later libraries be bound to this one.
enum class Binding : uint8_t { lazy, at_once, deep, global };

// These take the dynamic linker's lock, as does Library::find.

// Throws ForeignException if a constructor throws. glibc then never frees its lock, which only this
// thread can take again.
Library open_library(const std::string& path, Binding binding = Binding::lazy);
void* find_global_symbol(const char* name);
// Whether libraries that are loaded from now on can be bound to its symbols.
bool is_global(const Module& module);
bool dlopen_is_wrapped();
// The absolute path of the file that holds Cleat's code, as far as the process can find that out.
std::string own_file(Confinement confinement);
std::string program_file(Confinement confinement);
// Keeps Cleat's file loaded after the application has closed it.
void pin_own_file();
// Where this process looks for a bare library name, apart from the system's folders.
Strings process_library_folders();

// The rest does not wait for another thread's dlopen, except on Windows.

std::vector<Module> loaded_modules();
std::optional<Module> module_at(const void* address);
// Where the name is first exported, in the order of loading: what a library's own reference to it
// is bound to. Null on a system that binds no reference by its name alone.
void* first_export(std::string_view name);
// Whether the module itself defines it, on a system that binds references by their names alone.
bool exports(const Module& module, std::string_view name);
// What Library::find would give.
void* export_of(const Library& library, const char* name);
// False without RTLD_DEEPBIND, or if the program has its own malloc, which that would bypass.
bool can_bind_deeply();

// The folders in which the system keeps its own libraries.
Strings system_library_folders();
// The dynamic linker's index of further libraries, or empty if the system has none.
std::string linker_cache_file();

}  // namespace cleat::os
