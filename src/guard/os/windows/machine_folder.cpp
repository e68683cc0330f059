#include "guard/os/machine_folder.h"

namespace cleat::os {

std::string writable_machine_folder() { return {}; }

std::optional<std::string> read_machine_file(const std::string& /*name*/, size_t /*limit*/) {
  return std::nullopt;
}

bool replace_machine_file(const std::string& /*name*/, const std::string& /*bytes*/) {
  return false;
}

}  // namespace cleat::os
