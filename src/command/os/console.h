// What only the `cleat` command needs from the system.
#pragma once

#include "base/text.h"

namespace cleat::os {

// Without the program's name, in UTF-8.
Strings command_arguments(int count, char** arguments);

struct ProgramEnd {
  int status = 0;
  std::string error{};  // if it could not be started
};

// Where the system can, the program replaces this one and the call returns only on failure. Windows
// has no preloading, and gives the program `loader_folder` to search before the system's.
ProgramEnd run_in_place(Strings command, Strings environment, const std::string& loader_folder);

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
