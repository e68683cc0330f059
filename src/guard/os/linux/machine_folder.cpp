#include "guard/os/machine_folder.h"

#include <sys/stat.h>

#include <cstdio>

#include "os/linux/descriptor.h"
#include "os/process.h"

namespace cleat::os {
namespace {

constexpr const char* machine_folder = "/var/cache/cleat";

bool is_roots_alone(const Descriptor& file, struct stat& status) {
  return file && fstat(file.get(), &status) == 0 && status.st_uid == 0 &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// Invalid if it is missing, or another user could have written there.
Descriptor open_machine_folder() {
  Descriptor folder = open_descriptor(AT_FDCWD, machine_folder, O_RDONLY | O_DIRECTORY);
  struct stat status {};
  return is_roots_alone(folder, status) ? std::move(folder) : Descriptor();
}

}  // namespace

std::string writable_machine_folder() { return geteuid() == 0 ? machine_folder : ""; }

std::optional<std::string> read_machine_file(const std::string& name, size_t limit) {
  const Descriptor folder = open_machine_folder();
  if (!folder) return std::nullopt;
  const Descriptor file = open_descriptor(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW);
  struct stat status {};
  if (!is_roots_alone(file, status) || !S_ISREG(status.st_mode) ||
      static_cast<uint64_t>(status.st_size) > limit) {
    return std::nullopt;
  }
  return read_up_to(file.get(), limit);
}

// The modes are set apart, since root's umask must not keep the users out.
bool replace_machine_file(const std::string& name, const std::string& bytes) {
  if (mkdir(machine_folder, 0755) == 0) chmod(machine_folder, 0755);
  const Descriptor folder = open_machine_folder();
  if (!folder) return false;
  const std::string draft = concat({name, ".", decimal(process_id())});
  const Descriptor file =
      open_descriptor(folder.get(), draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW);
  const bool replaced = file && fchmod(file.get(), 0644) == 0 &&
                        write_harmlessly(file.get(), bytes) &&
                        renameat(folder.get(), draft.c_str(), folder.get(), name.c_str()) == 0;
  if (!replaced) unlinkat(folder.get(), draft.c_str(), 0);
  return replaced;
}

}  // namespace cleat::os
