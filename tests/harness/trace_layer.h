// The trace layer of the build under test, and what it prints.
#pragma once

#include "harness/machine.h"

namespace harness {

inline fs::path trace_layer() {
  return target().loader.parent_path() /
         (target().windows ? "cleat-trace.dll" : "cleat-run/libcleat-trace.so");
}

// The trace's lines in `text`, without their process and thread.
inline Strings traced_lines(const std::string& text) {
  Strings lines = Finished{0, text, {}}.after("cleat-trace ");
  for (auto& line : lines) line.erase(0, line.find(": ") + 2);
  return lines;
}

// Less those that give a version or a handle.
inline Strings lines_before_summary(const std::string& text) {
  Strings lines;
  for (const auto& line : traced_lines(text)) {
    if (line.starts_with("summary of ")) break;
    const bool is_aside =
        line.starts_with("platform ") || line.starts_with("device ") || line.starts_with("  cl");
    if (!is_aside) lines.push_back(line);
  }
  return lines;
}

}  // namespace harness
