#include "command/empty_library.h"

#include <cstdint>
#include <initializer_list>

namespace cleat::cli {

std::string empty_x86_library() {
  constexpr uint32_t segments = 52;
  constexpr uint32_t dynamic = segments + 3 * 32;
  constexpr uint32_t hash = dynamic + 6 * 8;
  constexpr uint32_t symbols = hash + 16;
  constexpr uint32_t strings = symbols + 16;
  constexpr uint32_t end = strings + 4;
  constexpr uint32_t read_write = 6;

  std::string bytes = "\177ELF";
  const auto add = [&](int width, std::initializer_list<uint32_t> values) {
    for (const uint32_t value : values) {
      for (int at = 0; at < width; ++at) bytes += static_cast<char>(value >> (8 * at));
    }
  };
  add(1, {1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0});  // 32 bits, little-endian, version 1
  add(2, {3, 3});                                // ET_DYN, EM_386
  add(4, {1, 0, segments, 0, 0});                // version, entry, the two tables, flags
  add(2, {segments, 32, 3, 0, 0, 0});            // three segments, and no section

  add(4, {1, 0, 0, 0, end, end, read_write, 4096});  // PT_LOAD
  add(4, {2, dynamic, dynamic, dynamic, hash - dynamic, hash - dynamic, read_write, 4});
  add(4, {0x6474E551, 0, 0, 0, 0, 0, read_write, 16});  // PT_GNU_STACK: not executable

  // DT_HASH, DT_STRTAB, DT_SYMTAB, DT_STRSZ, DT_SYMENT, DT_NULL
  add(4, {4, hash, 5, strings, 6, symbols, 10, 1, 11, 16, 0, 0});
  add(4, {1, 1, 0, 0});  // one empty bucket
  bytes.resize(end);     // the null symbol and the empty string
  return bytes;
}

}  // namespace cleat::cli
