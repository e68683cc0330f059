#include "loader/linker/binary.h"

#include <cstring>

namespace cleat {

Strings look_up_in_linker_cache(std::string_view cache, std::string_view name) {
  // Before glibc 2.32 an older table precedes this one. Offsets count from the magic word.
  const size_t start = cache.find("glibc-ld.so.cache1.1");
  constexpr size_t header_size = 48;
  constexpr size_t entry_size = 24;
  if (start == std::string_view::npos || cache.size() - start < header_size) return {};
  cache.remove_prefix(start);
  const auto word = [&](size_t offset) {
    uint32_t value = 0;
    std::memcpy(&value, cache.data() + offset, sizeof value);
    return value;
  };
  const auto text_from = [&](size_t offset) {
    constexpr size_t longest_path = 4096;
    return offset < cache.size() ? cache.substr(offset, longest_path) : std::string_view();
  };

  Strings files;
  size_t at = header_size;
  for (uint32_t left = word(20); left > 0 && at + entry_size <= cache.size() && files.size() < 16;
       --left, at += entry_size) {
    const size_t end = size_t{word(at + 4)} + name.size();
    if (end >= cache.size() || cache[end] != '\0') continue;  // the quickest test
    const auto key = text_from(word(at + 4));
    if (key.size() <= name.size() || key[name.size()] != '\0' || !key.starts_with(name)) continue;
    // Variants for particular processors are the dynamic linker's to choose.
    if (word(at + 16) != 0 || word(at + 20) != 0) continue;
    const auto path = text_from(word(at + 8));
    files.emplace_back(path.substr(0, path.find('\0')));
  }
  return files;
}

}  // namespace cleat
