// Reading files and folders. Paths are UTF-8 on Windows and plain bytes elsewhere.
#pragma once

#include "base/text.h"

namespace cleat::os {

enum class FileKind : uint8_t { missing, inaccessible, regular, folder, special };

// Enough to tell that two paths are one file, and that a file has changed. Follows links.
struct FileStamp {
  bool exists() const { return kind >= FileKind::regular; }
  bool is_same_file(const FileStamp& other) const {
    return exists() && other.exists() && device == other.device && inode == other.inode;
  }
  // These two leave out the device, whose number may be another after a reboot.
  bool is_same_version(const FileStamp& other) const {
    return kind == other.kind && inode == other.inode && size == other.size &&
           modified == other.modified && changed == other.changed;
  }
  void fields(auto& each) { each(kind, inode, size, modified, changed); }

  FileKind kind = FileKind::missing;
  uint64_t device = 0;
  uint64_t inode = 0;
  uint64_t size = 0;
  uint64_t modified = 0;
  uint64_t changed = 0;
};

FileStamp stamp_of(const std::string& path);
// The time now, as a stamp would have it.
uint64_t file_clock();

// Of a path that stamp_of() finds missing.
bool is_dangling_link(const std::string& path);

inline bool is_same_file(const std::string& one, const std::string& other) {
  const FileStamp stamp = stamp_of(one);
  return stamp.exists() && (one == other || stamp.is_same_file(stamp_of(other)));
}

struct Listing {
  Strings names;  // in byte order, without "." and ".."
  std::string error;
};

Listing list_folder(const std::string& path);

bool is_absolute(std::string_view path);

// The path that this process was started by, which may be a link or a script. Empty on Windows.
std::string started_file();
// The first argument of this process that is no option. Empty on Windows.
std::string first_operand();

// A regular file open for reading. Opening never blocks.
class File {
 public:
  explicit File(const std::string& path);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  explicit operator bool() const { return error_.empty(); }
  const std::string& error() const { return error_; }
  uint64_t size() const { return size_; }
  // Shorter than `length` at the end of the file or after an error.
  std::string read(uint64_t offset, size_t length) const;
  // All of it, or else its first `most` bytes.
  std::string read_up_to(size_t most) const {
    return read(0, size_ < most ? static_cast<size_t>(size_) : most);
  }

 private:
  intptr_t handle_ = -1;
  uint64_t size_ = 0;
  std::string error_;
};

}  // namespace cleat::os
