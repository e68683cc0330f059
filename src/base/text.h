// Small string helpers, and the standard types that go with them everywhere.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cleat {

using Strings = std::vector<std::string>;

std::string concat(std::initializer_list<std::string_view> parts);
std::string join(const Strings& parts, std::string_view separator);
// Empty parts are kept.
Strings split(std::string_view text, char separator);
// Empty parts are dropped.
Strings split_list(std::string_view text, char separator);
std::string_view trim(std::string_view text);
// Cut short if it is long.
std::string last_line_of(std::string_view text);
std::string lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

bool contains(std::string_view text, std::string_view part);
bool contains(const Strings& list, std::string_view item);
void add_once(Strings& list, std::string_view item);
void append(Strings& list, const Strings& more);
void sort_unique(Strings& list);

// `*` and `?`, ignoring ASCII letter case.
bool glob_matches(std::string_view pattern, std::string_view text);

// Decimal digits and nothing else.
std::optional<uint64_t> parse_number(std::string_view text);
std::string decimal(int64_t value);
std::string hexadecimal(uint64_t value, size_t digits);

// Takes one character from the front of a non-empty `text`, or one byte and no value if the
// text is not valid UTF-8 there.
std::optional<char32_t> take_utf8(std::string_view& text);
void append_utf8(std::string& text, char32_t character);

// 128 bits as hexadecimal digits. Detects change; not a cryptographic hash.
std::string digest(std::string_view bytes);

}  // namespace cleat
