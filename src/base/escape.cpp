#include "base/escape.h"

#include "base/text.h"

namespace cleat {
namespace {

// Controls, and the characters that break a line or reverse its direction.
bool steers_display(char32_t character) {
  return character < 0x20 || (character >= 0x7F && character <= 0x9F) ||
         (character >= 0x2028 && character <= 0x202E) ||
         (character >= 0x2066 && character <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const auto character = take_utf8(text);
    if (character && !steers_display(*character)) {
      append_utf8(shown, *character);
    } else if (character && *character > 0x7F) {
      shown += concat({"\\u", hexadecimal(*character, 4)});
    } else {
      shown += concat({"\\x", hexadecimal(byte, 2)});
    }
  }
  return shown;
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  while (!text.empty()) {
    const char32_t character = take_utf8(text).value_or(0xFFFD);
    if (steers_display(character)) {
      quoted += concat({"\\u", hexadecimal(character, 4)});
      continue;
    }
    if (character == '"' || character == '\\') quoted += '\\';
    append_utf8(quoted, character);
  }
  return quoted + '"';
}

std::string shell_word(std::string_view text) {
  if (text.find_first_of(" \t\n\"'`$&|;<>()*?[]{}!#~\\") == std::string_view::npos) {
    return std::string(text);
  }
  return concat({"'", replace_all(text, "'", "'\\''"), "'"});
}

std::string cmd_word(std::string_view text) {
  if (text.find_first_of("\"%") == std::string_view::npos) return concat({"\"", text, "\""});
  // Quotes would not keep cmd from expanding %NAME%.
  std::string escaped;
  for (const char byte : text) {
    if (contains("\"%^&|<>() ", {&byte, 1})) escaped += '^';
    escaped += byte;
  }
  return escaped;
}

}  // namespace cleat
