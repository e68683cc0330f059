// A copy of an environment. Changing it never changes the process's.
#pragma once

#include <utility>

#include "base/text.h"

namespace cleat {

class Environment {
 public:
  Environment() = default;
  explicit Environment(Strings entries) : entries_(std::move(entries)) {}
  static Environment of_this_process();

  const Strings& entries() const { return entries_; }
  // Empty if unset.
  std::string get(std::string_view name) const;
  // Puts `items` at the front of a list variable.
  void prepend(std::string_view name, const Strings& items);
  // The folders of LD_LIBRARY_PATH, or of PATH on Windows, as the system reads them.
  Strings library_path() const;
  // The sorted entries that can change what a rehearsal finds (vendors/variables.txt).
  Strings steering_entries() const;
  // The files that can do the same (vendors/files.txt).
  Strings steering_files() const;
  // All the entries, sorted, but for a job's ranks and a shell's bookkeeping.
  Strings lasting_entries() const;

 private:
  Strings entries_;
};

}  // namespace cleat
