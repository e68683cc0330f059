// A child runs under LD_DEBUG=files. That shows what a driver failed to dlopen and to find, with no
// wrapper to change how it is sought.
#pragma once

#include "base/finding.h"

namespace cleat {

// A child's output, in which the dynamic linker's lines are mixed with the driver's.
class TracedOutput {
 public:
  // The bytes may end anywhere in a line.
  void add(std::string_view bytes);

  // The last few kilobytes of what the driver printed.
  std::string text() const;
  // The libraries that were asked for and never mapped (could_not_open), or were mapped and then
  // refused (could_not_load). The trace cannot tell a missing file from a damaged one, nor from
  // one that is loaded under another name: linker/diagnosis.h does.
  const Findings& unopened() const { return unopened_; }
  // By the dynamic linker or by dlsym.
  const Strings& missed_symbols() const { return missed_symbols_; }

 private:
  void end_line();
  void read_trace(std::string_view line);

  std::string text_;
  std::string line_;
  Findings unopened_;
  Strings missed_symbols_;
  std::string opening_;  // from the mapping of its first file until its constructors
  std::string error_;
};

}  // namespace cleat
