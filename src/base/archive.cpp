#include "base/archive.h"

#include "base/text.h"

#include <algorithm>

namespace cleat {

void Writer::put(const std::string& text) {
  bytes_.append(std::to_string(text.size())).append(":").append(text);
}

void Writer::put_number(uint64_t number) { put(std::to_string(number)); }

std::string_view Reader::field() {
  constexpr size_t most_digits = 11;
  size_t colon = 0;
  uint64_t length = 0;
  for (; colon < std::min(rest_.size(), most_digits) && rest_[colon] >= '0' && rest_[colon] <= '9';
       ++colon) {
    length = 10 * length + static_cast<uint64_t>(rest_[colon] - '0');
  }
  ok_ = ok_ && colon > 0 && length < rest_.size() - colon && rest_[colon] == ':';
  if (!ok_) return {};
  const auto bytes = rest_.substr(colon + 1, static_cast<size_t>(length));
  rest_.remove_prefix(colon + 1 + bytes.size());
  return bytes;
}

uint64_t Reader::get_number() {
  const auto number = parse_number(field());
  ok_ = ok_ && number;
  return number.value_or(0);
}

}  // namespace cleat
