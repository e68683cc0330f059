#include "base/archive.h"

#include "base/text.h"

namespace cleat {

void Writer::put(const std::string& text) {
  bytes_.append(std::to_string(text.size())).append(":").append(text);
}

void Writer::put_number(uint64_t number) { put(std::to_string(number)); }

std::string_view Reader::field() {
  const size_t colon = ok_ ? rest_.substr(0, 12).find(':') : std::string_view::npos;
  const auto length =
      colon == std::string_view::npos ? std::nullopt : parse_number(rest_.substr(0, colon));
  ok_ = length && *length < rest_.size() - colon;
  if (!ok_) return {};
  const auto bytes = rest_.substr(colon + 1, static_cast<size_t>(*length));
  rest_.remove_prefix(colon + 1 + bytes.size());
  return bytes;
}

uint64_t Reader::get_number() {
  const auto number = parse_number(field());
  ok_ = ok_ && number;
  return number.value_or(0);
}

}  // namespace cleat
