// What only the `cleat` command needs from the system.
#pragma once

#include "base/text.h"

namespace cleat::os {

// Without the program's name, in UTF-8.
Strings command_arguments(int count, char** arguments);

// Takes standard output for the command alone. Whatever drivers print there goes to stderr from
// then on, and cannot spoil the JSON.
class Output {
 public:
  Output();
  bool shows_color() const;
  void write(std::string_view text) const;

 private:
  int descriptor_;
};

}  // namespace cleat::os
