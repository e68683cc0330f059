// Text files as people save them: any line ending, UTF-8 or UTF-16, comments and stray spaces.
#pragma once

#include "base/finding.h"
#include "os/files.h"

namespace cleat {

inline constexpr size_t max_text_file_size = size_t{64} << 10;

// UTF-16 is known by its byte-order mark. Anything else is left as it is.
std::string to_utf8(std::string_view bytes);

// Drops spaces, and what editors and web pages leave that looks like them or like nothing.
std::string_view trim_invisible(std::string_view text);

struct Line {
  size_t number = 0;
  std::string text;
};

// The trimmed lines that are neither blank nor `#` comments, in UTF-8.
std::vector<Line> meaningful_lines(std::string_view bytes);

// If `text` starts with a quotation, removes it and returns what was inside.
std::optional<std::string_view> take_quoted(std::string_view& text);

// What is inside its quotes, or else before its comment. Only a `#` after a space starts one.
std::string_view value_in(std::string_view text);

// Nothing for a regular file, or for one whose fault only opening it can tell.
Finding why_not_a_file(const std::string& path, os::FileKind kind);

// The bytes of a regular file of at most 64 KiB. Never blocks.
Result<std::string> read_small_file(const std::string& path);

}  // namespace cleat
