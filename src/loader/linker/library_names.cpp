#include "loader/linker/library_names.h"

#include <algorithm>

#include "os/path.h"

namespace cleat {
namespace {

constexpr std::string_view all_digits = "0123456789";

bool is_among(std::string_view stem, std::initializer_list<std::string_view> stems) {
  return std::find(stems.begin(), stems.end(), stem) != stems.end();
}

}  // namespace

std::string_view library_stem(std::string_view path) {
  const std::string_view name = file_name(path);
  const std::string_view stem = name.substr(0, name.find('.'));
  const size_t dash = stem.rfind('-');
  const bool numbered = stem.find_first_of(all_digits, dash) != std::string_view::npos;
  return numbered ? stem.substr(0, dash) : stem;
}

std::string_view major_version_in(std::string_view path) {
  std::string_view name = file_name(path);
  name.remove_prefix(std::min(name.find_first_of(all_digits), name.size()));
  return name.substr(0, name.find_first_not_of(all_digits));
}

LibraryKind kind_of_library(std::string_view path) {
  const std::string_view stem = library_stem(path);
  // The last three names are libraries that have an LLVM linked into them.
  if (stem.starts_with("libLLVM") || is_among(stem, {"libclang", "libclang-cpp", "libopencl-clang",
                                                     "libcommon_clang", "libamd_comgr"})) {
    return LibraryKind::compiler;
  }
  if (is_among(stem, {"libtbb", "libtbb_debug"})) return LibraryKind::thread_pool;
  const bool runtime =
      stem.starts_with("ld-") || is_among(stem, {"libc", "libm", "libdl", "librt", "libpthread",
                                                 "libgcc_s", "libstdc++", "libc++", "libc++abi"});
  return runtime ? LibraryKind::runtime : LibraryKind::other;
}

}  // namespace cleat
