#include "loader/linker/image.h"

#include <algorithm>

namespace cleat {
namespace {

constexpr size_t page_size = 2048;
constexpr size_t longest_number = 8;
constexpr size_t cached_pages = 64;
constexpr size_t most_segments = 256;
// In bytes looked at. LLVM's symbols, the most of any driver's library, take a tenth of it.
constexpr uint64_t largest_budget = uint64_t{96} << 20;
constexpr uint64_t page_cost = 64;

}  // namespace

Image::Image(Source source, uint64_t size)
    : source_(std::move(source)),
      size_(size),
      budget_(std::min(largest_budget, std::min(size, largest_budget) * 16 + 4096)),
      pages_(1) {}

void Image::fail(Cause cause) {
  if (ok()) fault_ = cause;
}

bool Image::charge(uint64_t cost) {
  if (cost > budget_) fail(Cause::malformed);
  budget_ -= std::min(cost, budget_);
  return ok();
}

std::string_view Image::bytes_at(uint64_t offset, size_t length) {
  if (offset > size_ || length > size_ - offset) fail(Cause::truncated);
  if (!ok()) return {};
  const auto within = static_cast<size_t>(offset % page_size);
  if (offset >= page_size) pages_.resize(cached_pages);  // a header needs only the first
  Page& page = pages_[static_cast<size_t>(offset / page_size % cached_pages)];
  if (page.bytes.empty() || page.offset != offset - within) {
    charge(page_cost);
    // Pages overlap, so that a number never straddles two.
    page = {offset - within, source_(offset - within, page_size + longest_number)};
  }
  if (page.bytes.size() < within + length) fail(Cause::truncated);
  return ok() ? std::string_view(page.bytes).substr(within) : std::string_view();
}

uint64_t Image::number(uint64_t offset, size_t width) {
  const auto bytes = bytes_at(offset, width);
  if (!charge(width)) return 0;
  uint64_t value = 0;
  for (size_t index = 0; index < width; ++index) {
    value = value << 8 | static_cast<unsigned char>(bytes[big_endian_ ? index : width - 1 - index]);
  }
  return value;
}

std::string Image::text(uint64_t offset) {
  std::string text;
  while (ok()) {
    const auto bytes = bytes_at(offset + text.size(), 1);
    const auto part = bytes.substr(0, bytes.find('\0'));
    text += part;
    // A string costs more than its bytes: it is kept, in a record of its own.
    if (charge(part.size() + 32) && part.size() < bytes.size()) return text;
  }
  return {};
}

void Image::add_segment(uint64_t address, uint64_t offset, uint64_t size) {
  if (size == 0) return;
  if (offset > size_ || size > size_ - offset) fail(Cause::truncated);
  if (segments_.size() == most_segments) fail(Cause::malformed);
  if (ok()) segments_.push_back({address, offset, size});
}

uint64_t Image::offset_of(uint64_t address) {
  for (const auto& segment : segments_) {
    if (address - segment.address < segment.size) return segment.offset + address - segment.address;
  }
  fail(Cause::malformed);
  return 0;
}

}  // namespace cleat
