#include "base/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace cleat {
namespace {

char lower_letter(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

std::string concat(std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const auto part : parts) text += part;
  return text;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (true) {
    const size_t end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

Strings split_list(std::string_view text, char separator) {
  Strings parts;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find(separator, start), text.size());
    if (end > start) parts.emplace_back(text.data() + start, end - start);
    start = end + 1;
  }
  return parts;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n\v\f";
  const size_t first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::string last_line_of(std::string_view text) {
  text = trim(text);
  return std::string(trim(text.substr(text.rfind('\n') + 1)).substr(0, 200));
}

std::string lower(std::string_view text) {
  std::string lowered(text);
  for (char& letter : lowered) letter = lower_letter(letter);
  return lowered;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string replaced;
  for (size_t at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    replaced.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return replaced.append(text);
}

bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool contains(const Strings& list, std::string_view item) {
  return std::find(list.begin(), list.end(), item) != list.end();
}

void add_once(Strings& list, std::string_view item) {
  if (!contains(list, item)) list.emplace_back(item);
}

void append(Strings& list, const Strings& more) {
  for (const auto& item : more) list.push_back(item);
}

void sort_unique(Strings& list) {
  std::sort(list.begin(), list.end());
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

bool glob_matches(std::string_view pattern, std::string_view text) {
  // Only the latest star is ever revisited, so no pattern takes exponential time.
  size_t next = 0;
  size_t after_star = std::string_view::npos;
  size_t star_end = 0;
  for (size_t at = 0; at < text.size();) {
    if (next < pattern.size() && pattern[next] == '*') {
      after_star = ++next;
      star_end = at;
    } else if (next < pattern.size() &&
               (pattern[next] == '?' || lower_letter(pattern[next]) == lower_letter(text[at]))) {
      ++next;
      ++at;
    } else if (after_star != std::string_view::npos) {
      next = after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', next) == std::string_view::npos;
}

std::optional<uint64_t> parse_number(std::string_view text) {
  uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  return value;
}

std::string decimal(int64_t value) { return std::to_string(value); }

std::string hexadecimal(uint64_t value, size_t digits) {
  std::string text(digits, '0');
  for (; digits > 0; value >>= 4) text[--digits] = "0123456789abcdef"[value & 15];
  return text;
}

std::optional<char32_t> take_utf8(std::string_view& text) {
  const auto lead = static_cast<unsigned char>(text.front());
  text.remove_prefix(1);
  if (lead < 0x80) return lead;
  if (lead < 0xC0 || lead > 0xF4) return std::nullopt;
  const size_t following = lead >= 0xF0 ? 3 : (lead >= 0xE0 ? 2 : 1);
  if (text.size() < following) return std::nullopt;
  char32_t character = lead & (0x3FU >> following);
  for (size_t index = 0; index < following; ++index) {
    const auto byte = static_cast<unsigned char>(text[index]);
    if ((byte & 0xC0) != 0x80) return std::nullopt;
    character = character << 6 | (byte & 0x3FU);
  }
  constexpr std::array<char32_t, 4> smallest = {0, 0x80, 0x800, 0x10000};
  const bool surrogate = character >= 0xD800 && character <= 0xDFFF;
  if (character < smallest[following] || character > 0x10FFFF || surrogate) return std::nullopt;
  text.remove_prefix(following);
  return character;
}

void append_utf8(std::string& text, char32_t character) {
  constexpr std::array<char32_t, 4> lead = {0, 0xC0, 0xE0, 0xF0};
  unsigned following = 0;
  for (const char32_t limit : {0x80U, 0x800U, 0x10000U}) following += character >= limit ? 1 : 0;
  text += static_cast<char>(lead[following] | character >> (6 * following));
  while (following-- > 0) text += static_cast<char>(0x80 | (character >> (6 * following) & 0x3F));
}

std::string digest(std::string_view bytes) {
  uint64_t first = 0xCBF29CE484222325;
  uint64_t second = bytes.size();
  for (const char character : bytes) {
    const auto byte = static_cast<unsigned char>(character);
    first = (first ^ byte) * 0x100000001B3;
    second = ((second << 23 | second >> 41) + byte) * 0x9E3779B97F4A7C15;
  }
  return hexadecimal(first, 16) + hexadecimal(second, 16);
}

}  // namespace cleat
