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
  bool has(std::string_view name) const;
  void set(std::string_view name, std::string_view value);
  // Puts `items` at the front of a list variable.
  void prepend(std::string_view name, const Strings& items);
  // The folders of LD_LIBRARY_PATH, or of PATH on Windows, as the system reads them.
  Strings library_path() const;

 private:
  Strings entries_;
};

// In any letter case, where the system ignores that in names.
bool starts_with_one_of(std::string_view entry, const Strings& prefixes);

}  // namespace cleat
