// The rules that the user's programs get, as `cleat` reads and changes them.
#pragma once

#include "loader/discovery/inputs.h"

namespace cleat::cli {

// What cannot be read or written throws.
class RuleBook {
 public:
  // For the programs that get a Cleat at this path.
  explicit RuleBook(const std::string& loader);

  const Inputs& inputs() const { return inputs_; }
  // Of all programs, in the order of the files.
  const Rules& rules() const { return rules_; }
  // The folder of the user's files, and the one of them that gets new rules.
  const std::string& folder() const;
  std::string own_file() const;

  // What rules() would be if own_file() had these contents.
  Rules rules_with(std::string_view contents) const;

 private:
  Inputs inputs_;
  Rules rules_;
};

std::string file_of(const Rule& rule);
// Each as it is written.
Strings texts_of(const Rules& rules);

// Empty if there is no such file.
std::string read_rules_file(const std::string& file);
void write_rules_file(const std::string& file, const Result<std::string>& contents);
// Throws unless it holds a value.
const std::string& required_text(const Result<std::string>& contents);

}  // namespace cleat::cli
