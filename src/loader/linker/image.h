// Bounds-checked access to an untrusted binary, shared by the ELF and PE readers.
#pragma once

#include <functional>

#include "loader/linker/binary.h"

namespace cleat {

// Every read is charged to a budget, so huge counts and cycles end quickly. After the first
// fault, reads yield zeros and empty strings: a parser checks ok() in its loops and at the end.
class Image {
 public:
  using Source = std::function<std::string(uint64_t offset, size_t length)>;
  Image(Source source, uint64_t size);

  bool ok() const { return fault_ == Cause::none; }
  Cause fault() const { return fault_; }
  void fail(Cause cause);
  void use_big_endian(bool big) { big_endian_ = big; }

  uint64_t number(uint64_t offset, size_t width);
  std::string text(uint64_t offset);

  void add_segment(uint64_t address, uint64_t offset, uint64_t size);
  uint64_t offset_of(uint64_t address);

 private:
  // The bytes from `offset` to the end of its page; at least `length` of them, or none.
  std::string_view bytes_at(uint64_t offset, size_t length);
  bool charge(uint64_t cost);

  struct Segment {
    uint64_t address;
    uint64_t offset;
    uint64_t size;
  };
  struct Page {
    uint64_t offset = 0;
    std::string bytes;
  };

  Source source_;
  uint64_t size_;
  uint64_t budget_;
  std::vector<Page> pages_;
  std::vector<Segment> segments_;
  bool big_endian_ = false;
  Cause fault_ = Cause::none;
};

Binary read_elf(Image& image, Detail detail);
Binary read_pe(Image& image, Detail detail);

}  // namespace cleat
