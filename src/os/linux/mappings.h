// This process's memory, as the kernel lists it.
#pragma once

#include "os/modules.h"

namespace cleat::os {

struct Mapping {
  Range range{};  // empty if nothing is mapped there
  bool is_executable = false;
  std::string file{};
};

// Nothing without /proc.
std::optional<Mapping> mapping_at(const void* address);

}  // namespace cleat::os
