#include "command/os/editing.h"

#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::os {

namespace {

// In another user's home, as under `sudo -E`, root reads and writes files as that user.
class AsOwner {
 public:
  explicit AsOwner(std::string path) {
    struct stat status {};
    while (stat(path.c_str(), &status) != 0 && path.size() > 1) path = folder_of(path);
    if (geteuid() != 0 || status.st_uid == 0) return;
    // These return the earlier ID, and never an error.
    std::ignore = setfsgid(status.st_gid);
    std::ignore = setfsuid(status.st_uid);
  }
  ~AsOwner() {
    std::ignore = setfsuid(geteuid());
    std::ignore = setfsgid(getegid());
  }
  AsOwner(const AsOwner&) = delete;
  AsOwner& operator=(const AsOwner&) = delete;
};

}  // namespace

EditLock::EditLock(const std::string& folder) {
  const AsOwner owner(folder);
  for (size_t end = 0; end != std::string::npos;) {
    end = folder.find('/', end + 1);
    mkdir(folder.substr(0, end).c_str(), 0700);
  }
  Descriptor opened = open_descriptor(AT_FDCWD, folder.c_str(), O_RDONLY | O_DIRECTORY);
  uninterrupted([&] { return flock(opened.get(), LOCK_EX); });
  handle_ = opened.release();
}

EditLock::~EditLock() {
  if (handle_ != -1) close(static_cast<int>(handle_));
}

std::string replace_contents(const std::string& path, std::string_view bytes) {
  const AsOwner owner(folder_of(path));
  const std::string file = real_path(path);
  struct stat old {};
  const bool exists = stat(file.c_str(), &old) == 0;
  if (exists && access(file.c_str(), W_OK) != 0) return error_text(errno);
  std::string draft = file + ".XXXXXX";
  const Descriptor opened(mkostemp(draft.data(), O_CLOEXEC));
  if (!opened) return error_text(errno);
  if (exists) fchmod(opened.get(), old.st_mode & 0777);
  if (write_harmlessly(opened.get(), bytes) && fsync(opened.get()) == 0 &&
      std::rename(draft.c_str(), file.c_str()) == 0) {
    return {};
  }
  std::string error = error_text(errno);
  unlink(draft.c_str());
  return error;
}

}  // namespace cleat::os
