#include "guard/child/linker_trace.h"

#include <algorithm>

#include "loader/linker/library_names.h"

namespace cleat {
namespace {

constexpr size_t trace_text_kept = 4096;
constexpr size_t longest_traced_line = 16384;  // two paths, and then some
constexpr size_t most_unopened = 16;
constexpr size_t most_missed_symbols = 4096;
constexpr size_t trace_id_width = 10;  // of the process ID, which a colon and a tab follow

// A driver's words without a line end may stand before it.
size_t start_of_trace(std::string_view line) {
  for (size_t at = line.find(":\t", trace_id_width); at != std::string_view::npos;
       at = line.find(":\t", at + 1)) {
    const auto id = line.substr(at - trace_id_width, trace_id_width);
    if (id.find_first_not_of(" 0123456789") == std::string_view::npos) return at - trace_id_width;
  }
  return line.size();
}

std::string_view text_between(std::string_view line, std::string_view before,
                              std::string_view after) {
  const size_t start = line.find(before);
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + before.size());
  return line.substr(0, line.find(after));
}

}  // namespace

void TracedOutput::add(std::string_view bytes) {
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
    line_ += bytes.substr(0, length);
    bytes.remove_prefix(length);
    if (line_.back() == '\n' || line_.size() > longest_traced_line) end_line();
  }
}

std::string TracedOutput::text() const {
  const std::string text = text_ + line_.substr(0, start_of_trace(line_));
  return text.substr(text.size() - std::min(text.size(), trace_text_kept));
}

void TracedOutput::end_line() {
  const size_t start = start_of_trace(line_);
  text_.append(line_, 0, start);
  if (text_.size() > 2 * trace_text_kept) text_.erase(0, text_.size() - trace_text_kept);
  if (start < line_.size()) read_trace(std::string_view(line_).substr(start + trace_id_width + 2));
  line_.clear();
}

// A library is taken to be unopened from the line that asks for it, until one shows it mapped. One
// that is mapped and then lacks a symbol gives:
//
//   file=libz.so.1 [0];  needed by libdriver.so [0]
//   file=libz.so.1 [0];  generating link map
//   libz.so.1: error: symbol lookup error: undefined symbol: new (fatal)
//   file=libz.so.1 [0];  destroying link map
//
// The first fact of each finding is the library's name.
void TracedOutput::read_trace(std::string_view line) {
  // Such a line only says that a symbol was bound to a library that is loaded already.
  if (contains(line, "(relocation dependency)")) return;
  const std::string_view name = text_between(line, "file=", " [");
  const auto add = [&](Finding finding) {
    const auto is_same = [&](const Finding& other) { return other.facts[0] == finding.facts[0]; };
    if (unopened_.size() < most_unopened && std::ranges::none_of(unopened_, is_same)) {
      unopened_.push_back(std::move(finding));
    }
  };
  // A driver may try several versions or folders in turn.
  const auto forget_its_like = [&] {
    std::erase_if(unopened_, [&](const Finding& other) {
      return library_stem(other.facts[0]) == library_stem(name);
    });
  };
  if (contains(line, "dynamically loaded by ") || contains(line, "needed by ")) {
    add(cause::could_not_open{.library = name, .user = text_between(line, " by ", " [")});
  } else if (contains(line, "generating link map")) {
    forget_its_like();
    if (opening_.empty()) opening_ = name;
  } else if (contains(line, ": error: ")) {
    const std::string_view symbol = text_between(line, "undefined symbol: ", " ");
    if (!symbol.empty() && missed_symbols_.size() < most_missed_symbols) {
      missed_symbols_.emplace_back(symbol.substr(0, symbol.find(',')));
    }
    // A failed dlsym looks the same, and comes at any other time.
    if (!opening_.empty()) error_ = text_between(line, "lookup error: ", " (fatal)");
  } else if (contains(line, "destroying link map") || line.starts_with("calling init") ||
             line.starts_with("opening file=")) {
    if (line.starts_with("opening")) forget_its_like();
    if (contains(line, "destroying") && !error_.empty()) {
      add(cause::could_not_load{.library = opening_, .reason = error_});
    }
    opening_.clear();
    error_.clear();
  }
}

}  // namespace cleat
