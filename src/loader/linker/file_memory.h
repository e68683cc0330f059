// Spares a start from reading the same headers, and the linker's cache, again and again.
#pragma once

#include <map>

#include "loader/linker/binary.h"

namespace cleat {

// While one lives, this thread's read_binary() and Linker remember what they have read.
class FileMemory {
 public:
  FileMemory();
  ~FileMemory();
  FileMemory(const FileMemory&) = delete;
  FileMemory& operator=(const FileMemory&) = delete;

  // Null if there is none.
  static FileMemory* current();

  std::map<std::string, std::pair<Detail, Result<Binary>>> binaries;
  std::optional<std::string> linker_cache;

 private:
  FileMemory* const outer_;
};

}  // namespace cleat
