// Reads ELF files of either class and byte order, from the program headers alone, as the
// dynamic linker does. Offsets are those of the System V ABI.
#include <algorithm>

#include "loader/linker/image.h"

namespace cleat {
namespace {

namespace tag {
enum : uint64_t {
  needed = 1,
  hash = 4,
  strings = 5,
  symbols = 6,
  soname = 14,
  rpath = 15,
  runpath = 29,
  gnu_hash = 0x6FFFFEF5,
  symbol_versions = 0x6FFFFFF0,
  defined_versions = 0x6FFFFFFC,
  needed_versions = 0x6FFFFFFE,
};
}  // namespace tag

std::string elf_processor(uint64_t machine, bool wide) {
  switch (machine) {
    case 3:
      return "x86";
    case 21:
      return "ppc64";
    case 22:
      return wide ? "s390x" : "s390";
    case 40:
      return "arm";
    case 62:
      return wide ? "x86-64" : "x32";
    case 183:
      return "aarch64";
    case 243:
      return wide ? "riscv64" : "riscv32";
    default:
      return concat({"machine ", decimal(static_cast<int64_t>(machine))});
  }
}

class ElfReader {
 public:
  explicit ElfReader(Image& image) : image_(image) {}

  Binary read(Detail detail) {
    read_header();
    if (detail >= Detail::linking && dynamic_size_ != 0) {
      read_dynamic_section();
      read_defined_versions();
      read_needed_versions();
      if (detail >= Detail::symbols) read_symbols();
    }
    return std::move(binary_);
  }

 private:
  uint64_t half(uint64_t offset) { return image_.number(offset, 2); }
  uint64_t word(uint64_t offset) { return image_.number(offset, 4); }
  uint64_t address(uint64_t offset) { return image_.number(offset, width_); }
  bool wide() const { return width_ == 8; }

  // The file offset of a table that the dynamic section names, or 0.
  uint64_t table(uint64_t name) {
    for (const auto& [key, value] : entries_) {
      if (key == name) return image_.offset_of(value);
    }
    return 0;
  }

  std::string string_at(uint64_t index) {
    if (strings_ == 0) image_.fail(Cause::malformed);
    return image_.text(strings_ + index);
  }

  void read_header() {
    const uint64_t elf_class = image_.number(4, 1);
    const uint64_t byte_order = image_.number(5, 1);
    if (elf_class - 1 > 1 || byte_order - 1 > 1) image_.fail(Cause::malformed);
    width_ = elf_class == 2 ? 8 : 4;
    image_.use_big_endian(byte_order == 2);
    binary_.architecture = elf_processor(half(18), wide()) + " ELF";
    const uint64_t first = address(24 + width_);
    const uint64_t entry_size = half(wide() ? 54 : 42);
    const uint64_t count = half(wide() ? 56 : 44);
    if (count != 0 && entry_size != (wide() ? 56 : 32)) image_.fail(Cause::malformed);
    for (uint64_t index = 0; index < count && image_.ok(); ++index) {
      const uint64_t at = first + index * entry_size;
      const uint64_t type = word(at);
      const uint64_t offset = address(at + width_);
      const uint64_t size = address(at + 4 * width_);
      if (type == 1) image_.add_segment(address(at + 2 * width_), offset, size);
      if (type == 2) {
        dynamic_ = offset;
        dynamic_size_ = size;
      }
    }
    binary_.is_library = half(16) == 3 && dynamic_size_ != 0;
  }

  void read_dynamic_section() {
    constexpr size_t most_entries = 8192;
    for (uint64_t at = 0; at + 2 * width_ <= dynamic_size_ && image_.ok(); at += 2 * width_) {
      const uint64_t key = address(dynamic_ + at);
      if (key == 0) break;
      if (entries_.size() == most_entries) image_.fail(Cause::malformed);
      entries_.emplace_back(key, address(dynamic_ + at + width_));
    }
    strings_ = table(tag::strings);
    for (const auto& [key, value] : entries_) {
      if (key == tag::needed) binary_.needed.push_back(string_at(value));
      if (key == tag::soname) binary_.soname = string_at(value);
      if (key == tag::rpath) binary_.rpath = folder_list(value);
      if (key == tag::runpath) binary_.runpath = folder_list(value);
    }
    if (!binary_.runpath.empty()) binary_.rpath.clear();
  }

  Strings folder_list(uint64_t index) {
    constexpr size_t longest_list = size_t{64} << 10;
    const std::string list = string_at(index);
    if (list.size() > longest_list) image_.fail(Cause::malformed);
    return image_.ok() ? split_list(list, ':') : Strings();
  }

  // Version records are chained by relative offsets, kept at `link` in each.
  template <class Visit>
  void follow_chain(uint64_t at, uint64_t link, Visit visit) {
    while (at != 0 && image_.ok()) {
      visit(at);
      // A 32-bit linker would wrap, and go back. The budget ends a cycle.
      const auto step = static_cast<int32_t>(word(at + link));
      at = step == 0 ? 0 : at + static_cast<uint64_t>(int64_t{step});
    }
  }

  // Copied into every symbol, so a long one would multiply.
  std::string short_string_at(uint64_t index) {
    std::string name = string_at(index);
    if (name.size() > 255) image_.fail(Cause::malformed);
    return name;
  }

  Symbol& version_numbered(uint64_t number) {
    const auto index = static_cast<size_t>(number & 0x7FFF);  // the top bit marks it as hidden
    while (versions_.size() <= index) versions_.push_back({});
    return versions_[index];
  }

  void read_defined_versions() {
    follow_chain(table(tag::defined_versions), 16, [&](uint64_t at) {
      if ((half(at + 2) & 1) != 0) return;  // the file's own name
      binary_.versions.push_back(short_string_at(word(at + word(at + 12))));
      version_numbered(half(at + 4)) = {{}, binary_.versions.back(), {}};
    });
  }

  void read_needed_versions() {
    follow_chain(table(tag::needed_versions), 12, [&](uint64_t file) {
      const std::string library = short_string_at(word(file + 4));
      follow_chain(file + word(file + 8), 12, [&](uint64_t at) {
        const Symbol version{{}, short_string_at(word(at + 8)), library};
        version_numbered(half(at + 6)) = version;
        const bool weak = (half(at + 4) & 2) != 0;
        if (!weak) binary_.needed_versions.push_back(version);
      });
    });
  }

  // Only the hash tables say how many symbols there are.
  uint64_t symbol_count() {
    const uint64_t at = table(tag::gnu_hash);
    if (at == 0) return table(tag::hash) == 0 ? 0 : word(table(tag::hash) + 4);
    const uint64_t bucket_count = word(at);
    const uint64_t first_hashed = word(at + 4);
    const uint64_t buckets = at + 16 + word(at + 8) * width_;
    uint64_t last = 0;
    for (uint64_t index = 0; index < bucket_count && image_.ok(); ++index) {
      last = std::max(last, word(buckets + 4 * index));
    }
    if (last == 0 || last < first_hashed) return std::max(first_hashed, symbols_before_strings());
    const uint64_t chains = buckets + 4 * bucket_count;
    while (image_.ok() && (word(chains + 4 * (last - first_hashed)) & 1) == 0) ++last;
    return last + 1;
  }

  // An empty hash table hides the count from GNU ld's files, whose strings follow the symbols.
  uint64_t symbols_before_strings() {
    const uint64_t symbols = table(tag::symbols);
    const uint64_t versions = table(tag::symbol_versions);
    const bool adjacent = symbols < strings_ && (versions < symbols || versions > strings_);
    return adjacent ? (strings_ - symbols) / symbol_size() : 0;
  }

  uint64_t symbol_size() const { return wide() ? 24 : 16; }

  void read_symbols() {
    const uint64_t symbols = table(tag::symbols);
    const uint64_t versions = table(tag::symbol_versions);
    const uint64_t count = symbols == 0 ? 0 : symbol_count();
    if (count > 500'000) image_.fail(Cause::malformed);
    for (uint64_t index = 1; index < count && image_.ok(); ++index) {
      const uint64_t at = symbols + index * symbol_size();
      const uint64_t binding = image_.number(at + (wide() ? 4 : 12), 1) >> 4;
      const bool defined = half(at + (wide() ? 6 : 14)) != 0;
      constexpr uint64_t local = 0;
      constexpr uint64_t global = 1;
      constexpr uint64_t weak = 2;
      if (binding == local || (binding == weak && !defined)) continue;
      Symbol symbol = versions == 0 ? Symbol() : version_numbered(half(versions + 2 * index));
      symbol.name = string_at(word(at));
      symbol.is_weak = binding != global;
      auto& symbols = defined ? binary_.exports : binary_.imports;
      symbols.push_back(std::move(symbol));
    }
  }

  Image& image_;
  Binary binary_;
  size_t width_ = 8;
  uint64_t dynamic_ = 0;
  uint64_t dynamic_size_ = 0;
  uint64_t strings_ = 0;
  std::vector<std::pair<uint64_t, uint64_t>> entries_;
  std::vector<Symbol> versions_;  // by their numbers
};

}  // namespace

Binary read_elf(Image& image, Detail detail) { return ElfReader(image).read(detail); }

}  // namespace cleat
