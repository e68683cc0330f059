// Changing a file of the user's. Only the `cleat` command does that.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace cleat::os {

// Makes the folder if need be, and waits for any other command that is editing a file in it.
// Where locks do not work, nobody waits.
class EditLock {
 public:
  explicit EditLock(const std::string& folder);
  ~EditLock();
  EditLock(const EditLock&) = delete;
  EditLock& operator=(const EditLock&) = delete;

 private:
  intptr_t handle_ = -1;
};

// Readers see the old file or the new one, also after a power cut. A link stays a link, and a
// read-only file is refused. Returns the error, or nothing.
std::string replace_contents(const std::string& path, std::string_view bytes);

}  // namespace cleat::os
