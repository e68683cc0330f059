#include "os/files.h"

#include <dirent.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include <climits>
#include <cstdlib>
#include <memory>

#include "os/linux/descriptor.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::os {
namespace {

uint64_t nanoseconds(const timespec& time) {
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

}  // namespace

FileStamp stamp_of(const std::string& path) {
  struct stat status {};
  if (uninterrupted([&] { return stat(path.c_str(), &status); }) != 0) {
    return {.kind = errno == EACCES ? FileKind::inaccessible : FileKind::missing};
  }
  FileKind kind = FileKind::special;
  if (S_ISREG(status.st_mode)) kind = FileKind::regular;
  if (S_ISDIR(status.st_mode)) kind = FileKind::folder;
  return {kind,
          status.st_dev,
          status.st_ino,
          static_cast<uint64_t>(status.st_size),
          nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

uint64_t file_clock() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return nanoseconds(now);
}

// Not by readlink or lstat, which a sandbox need not allow.
bool is_dangling_link(const std::string& path) {
  return !Descriptor::for_reading(path.c_str(), O_NOFOLLOW) && errno == ELOOP;
}

Listing list_folder(const std::string& path) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  if (!folder) return {{}, error_text(errno)};
  Listing listing;
  while (const dirent* entry = readdir(folder.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") listing.names.emplace_back(name);
  }
  sort_unique(listing.names);
  return listing;
}

bool is_absolute(std::string_view path) { return path.starts_with('/'); }

std::string absolute(const std::string& path) {
  if (is_absolute(path)) return path;
  std::vector<char> current(PATH_MAX);
  if (getcwd(current.data(), current.size()) == nullptr) return path;
  if (path == ".") return current.data();
  return path_in(current.data(), path.starts_with("./") ? path.substr(2) : path);
}

std::string real_path(const std::string& path) {
  std::vector<char> resolved(PATH_MAX);
  return realpath(path.c_str(), resolved.data()) != nullptr ? resolved.data() : path;
}

std::string started_file() {
  const auto* path = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  return path != nullptr ? path : "";
}

std::string first_operand() {
  const Strings words = split(read_kernel_file("/proc/self/cmdline"), '\0');
  for (size_t at = 1; at < words.size(); ++at) {
    if (!words[at].starts_with('-')) return words[at];
  }
  return {};
}

File::File(const std::string& path) {
  Descriptor file = Descriptor::for_reading(path.c_str());
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) {
    error_ = error_text(errno);
  } else if (!S_ISREG(status.st_mode)) {
    error_ = error_text(S_ISDIR(status.st_mode) ? EISDIR : EINVAL);
  } else {
    size_ = static_cast<uint64_t>(status.st_size);
    handle_ = file.release();
  }
}

File::~File() {
  if (handle_ != -1) close(static_cast<int>(handle_));
}

// Not pread, which a sandbox need not allow for dlopen.
std::string File::read(uint64_t offset, size_t length) const {
  const int file = static_cast<int>(handle_);
  if (lseek(file, static_cast<off_t>(offset), SEEK_SET) == -1) return {};
  std::string bytes(length, '\0');
  size_t done = 0;
  while (done < length) {
    const auto count = uninterrupted([&] { return ::read(file, &bytes[done], length - done); });
    if (count <= 0) break;
    done += static_cast<size_t>(count);
  }
  bytes.resize(done);
  return bytes;
}

}  // namespace cleat::os
