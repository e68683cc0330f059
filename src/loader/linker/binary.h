// What Cleat needs to know about a library or program without loading it.
#pragma once

#include "base/finding.h"
#include "base/text.h"

namespace cleat {

struct Symbol {
  std::string name;
  std::string version;
  std::string library;   // the library expected to define it, where the file says
  bool is_weak = false;  // or unique, as C++'s inline functions and their variables are
};

struct Binary {
  std::string architecture;  // such as "x86-64 ELF"
  bool is_library = false;
  bool is_arm64x = false;  // an aarch64 DLL that also has a side for x86-64 processes

  // From Detail::linking on
  std::string soname;
  Strings needed;
  Strings rpath;  // as written, with $ORIGIN
  Strings runpath;
  Strings versions;                     // defined here
  std::vector<Symbol> needed_versions;  // without names

  // From Detail::symbols on
  std::vector<Symbol> imports;  // weak ones are left out
  std::vector<Symbol> exports;
};

enum class Detail : uint8_t { header, linking, symbols };

// Both refuse a file whose segments reach past its end: loading that raises SIGBUS.
Result<Binary> read_binary(const std::string& path, Detail detail);
Result<Binary> parse_binary(std::string_view bytes, Detail detail);

// Empty on a processor that the readers cannot name. The dynamic linker is then the only judge.
std::string native_architecture();
bool is_other_architecture(const Binary& binary, const std::string& wanted);

// Why this process could not load the file at `path`, judging by its header.
Finding check_library_file(const std::string& path);

// The files that glibc's ld.so.cache lists under `name`, for every architecture, best first.
Strings look_up_in_linker_cache(std::string_view cache, std::string_view name);

}  // namespace cleat
