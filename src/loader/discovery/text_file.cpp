#include "loader/discovery/text_file.h"

#include <algorithm>

#include "base/text.h"

namespace cleat {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit_at = [&](size_t at) -> char32_t {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? at : at + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? at + 1 : at]);
    return high * 256U + low;
  };
  std::string text;
  for (size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t character = unit_at(at);
    // A high surrogate and then a low one.
    if (character >> 10 == 0x36 && at + 3 < bytes.size() && unit_at(at + 2) >> 10 == 0x37) {
      at += 2;
      character = 0x10000 + ((character & 0x3FF) << 10 | (unit_at(at) & 0x3FF));
    }
    append_utf8(text, character);
  }
  return text;
}

}  // namespace

std::string_view trim_invisible(std::string_view text) {
  using namespace std::string_view_literals;
  for (size_t before = 0; before != text.size();) {
    before = text.size();
    text = trim(text);
    // A byte-order mark, a no-break space, a zero-width space, the end of a DOS file, and a null.
    for (const auto mark : {"\xEF\xBB\xBF"sv, "\xC2\xA0"sv, "\xE2\x80\x8B"sv, "\x1A"sv, "\0"sv}) {
      if (text.starts_with(mark)) text.remove_prefix(mark.size());
      if (text.ends_with(mark)) text.remove_suffix(mark.size());
    }
  }
  return text;
}

std::string to_utf8(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes, false);
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes, true);
  return std::string(bytes);
}

std::vector<Line> meaningful_lines(std::string_view bytes) {
  std::string text = replace_all(to_utf8(bytes), "\r\n", "\n");
  std::replace(text.begin(), text.end(), '\r', '\n');
  std::vector<Line> lines;
  size_t number = 0;
  for (const auto& raw : split(text, '\n')) {
    ++number;
    const auto line = trim_invisible(raw);
    if (!line.empty() && line.front() != '#') lines.push_back({number, std::string(line)});
  }
  return lines;
}

std::optional<std::string_view> take_quoted(std::string_view& text) {
  // Straight quotes, then the curly ones that word processors make of them.
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] :
       {Pair("\"", "\""), Pair("'", "'"), Pair("\xE2\x80\x9C", "\xE2\x80\x9D"),
        Pair("\xE2\x80\x98", "\xE2\x80\x99")}) {
    if (!text.starts_with(open)) continue;
    const size_t end = text.find(close, open.size());
    if (end == std::string_view::npos) break;
    const auto inside = text.substr(open.size(), end - open.size());
    text.remove_prefix(end + close.size());
    return inside;
  }
  return std::nullopt;
}

std::string_view value_in(std::string_view text) {
  std::string_view rest = trim_invisible(text);
  if (const auto quoted = take_quoted(rest)) return trim(*quoted);
  return trim_invisible(text.substr(0, std::min(text.find(" #"), text.find("\t#"))));
}

Finding why_not_a_file(const std::string& path, os::FileKind kind) {
  switch (kind) {
    case os::FileKind::folder:
      return cause::is_a_folder{path};
    case os::FileKind::special:
      return cause::not_a_regular_file{path};
    case os::FileKind::missing:
      return os::is_dangling_link(path) ? cause::dangling_link{path} : Finding();
    default:
      return {};
  }
}

Result<std::string> read_small_file(const std::string& path) {
  if (auto finding = why_not_a_file(path, os::stamp_of(path).kind)) return finding;
  const os::File file(path);
  if (!file) return cause::unreadable{.file = path, .error = file.error()};
  if (file.size() > max_text_file_size) return cause::file_too_large{path};
  return file.read(0, static_cast<size_t>(file.size()));
}

}  // namespace cleat
