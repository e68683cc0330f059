// Questions that take system calls which a sandbox may forbid. They are for the guard and the
// command, which know that they are not confined. The loader and the report ask confinement.h.
#pragma once

#include <string>

namespace cleat::os {

// Against the current folder. Links are not resolved.
std::string absolute(const std::string& path);
// With links and ".." resolved, or unchanged if that fails.
std::string real_path(const std::string& path);
// Whether files can be made in the folder, or it can be made itself.
bool may_write(const std::string& path);

}  // namespace cleat::os
