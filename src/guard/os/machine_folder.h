// A folder that every user of the machine can read, and only root can write. Windows has none.
#pragma once

#include <optional>
#include <string>

namespace cleat::os {

// Empty if this process could not write there.
std::string writable_machine_folder();

// Nothing unless it is a regular file of at most `limit` bytes, and only root can write it and the
// folder.
std::optional<std::string> read_machine_file(const std::string& name, size_t limit);
// Makes the folder if need be. Readers see the old file or the new one, never a part.
bool replace_machine_file(const std::string& name, const std::string& bytes);

}  // namespace cleat::os
