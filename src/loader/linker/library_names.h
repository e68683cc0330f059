// What the name of a library says about it.
#pragma once

#include "base/text.h"

namespace cleat {

enum class LibraryKind : uint8_t {
  other,
  runtime,  // of C or C++
  // Two versions of these share the names of their symbols, and disagree about their meaning.
  compiler,
  thread_pool,
};

// Symbols that reveal an LLVM or TBB inside a library of another name.
inline constexpr const char* compiler_symbol = "LLVMContextCreate";
inline constexpr const char* thread_pool_symbol = "TBB_runtime_interface_version";

LibraryKind kind_of_library(std::string_view path);
inline bool is_compiler_or_pool(LibraryKind kind) { return kind >= LibraryKind::compiler; }

// "libfoo" for libfoo.so.1, libfoo-1.2.so and a bundler's libfoo-3f2a91c0.so.
std::string_view library_stem(std::string_view path);
// The first number in the file's name, such as "15" for libLLVM-15.so.1.
std::string_view major_version_in(std::string_view path);

}  // namespace cleat
