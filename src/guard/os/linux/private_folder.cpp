#include "guard/os/private_folder.h"

#include <ftw.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <new>

#include "os/files.h"
#include "os/linux/descriptor.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat::os {
namespace {

bool is_private(const Descriptor& file, struct stat& status) {
  return file && fstat(file.get(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

// The program's umask must not make the user's folders and files useless to the next program.
void make_folder(const std::string& path) {
  if (mkdir(path.c_str(), 0700) == 0) chmod(path.c_str(), 0700);
}

// As XDG_RUNTIME_DIR is under `sudo -E`. Only root could make a folder there, and must not.
bool is_another_users(const std::string& folder) {
  struct stat status {};
  return geteuid() == 0 && stat(folder.c_str(), &status) == 0 && status.st_uid != 0 &&
         (status.st_mode & S_IWOTH) == 0;
}

Descriptor create_file(int folder, const std::string& name, int flags) {
  Descriptor file = open_descriptor(folder, name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | flags);
  if (file) fchmod(file.get(), 0600);
  return file;
}

// Memory that a fork gets as zeros. Before Linux 4.14 a fork keeps it, and so must keep `shared`.
MappedFile* pointer_that_forks_lose(void* shared, size_t size) {
  constexpr int wipe_on_fork = 18;
  void* page =
      mmap(nullptr, sizeof(MappedFile), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) return nullptr;
  if (madvise(page, sizeof(MappedFile), wipe_on_fork) == 0) madvise(shared, size, MADV_DONTFORK);
  return new (page) MappedFile{static_cast<char*>(shared)};
}

// Whether a store to a mapped file always works, once its bytes have been written. It raises SIGBUS
// on a full btrfs, which needs a new block for it, and wherever a server or a daemon may refuse it.
bool stores_cannot_fault(int folder) {
  constexpr uint32_t tmpfs = 0x01021994;
  constexpr uint32_t ramfs = 0x858458F6;
  constexpr uint32_t ext = 0xEF53;
  constexpr uint32_t xfs = 0x58465342;
  constexpr uint32_t zfs = 0x2FC12FC1;  // which needs no block until the page is written back
  constexpr uint32_t overlay = 0x794C7630;
  struct statfs system {};
  if (fstatfs(folder, &system) != 0) return false;
  const auto type = static_cast<uint32_t>(system.f_type);
  // An overlay gives the figures of the file system below it, and btrfs counts no inodes.
  if (type == overlay) return system.f_files != 0;
  return type == tmpfs || type == ramfs || type == ext || type == xfs || type == zfs;
}

void make_folders(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    make_folder(path.substr(0, end));
  }
}

}  // namespace

PrivateFolder::PrivateFolder(const std::string& path, bool shared_parent) : path_(absolute(path)) {
  const int flags = O_RDONLY | O_DIRECTORY | (shared_parent ? O_NOFOLLOW : 0);
  Descriptor folder = open_descriptor(AT_FDCWD, path.c_str(), flags);
  if (!folder) {
    // A missing shared parent is not Cleat's to create: it would be private to one user.
    if (!shared_parent) {
      make_folders(path);
    } else if (!is_another_users(folder_of(path_))) {
      make_folder(path);
    }
    folder = open_descriptor(AT_FDCWD, path.c_str(), flags);
  }
  struct stat status {};
  if (is_private(folder, status)) handle_ = folder.release();
}

PrivateFolder::~PrivateFolder() {
  unlock();
  if (handle_ != -1) close(static_cast<int>(handle_));
}

std::optional<PrivateFolder::Entry> PrivateFolder::read(const std::string& name,
                                                        size_t limit) const {
  const auto file = open_descriptor(static_cast<int>(handle_), name.c_str(), O_RDONLY | O_NOFOLLOW);
  struct stat status {};
  if (!is_private(file, status) || !S_ISREG(status.st_mode)) return std::nullopt;
  if (static_cast<uint64_t>(status.st_size) > limit) return std::nullopt;
  const std::array<timespec, 2> used_now = {{{0, UTIME_NOW}, {0, UTIME_OMIT}}};
  futimens(file.get(), used_now.data());
  return Entry{read_up_to(file.get(), static_cast<size_t>(status.st_size)),
               time(nullptr) - status.st_mtime};
}

bool PrivateFolder::replace(const std::string& name, const std::string& bytes) const {
  const int folder = static_cast<int>(handle_);
  const auto draft = concat({name, ".", decimal(process_id()), "-", decimal(thread_token())});
  remove(draft);
  const auto file = create_file(folder, draft, O_EXCL);
  const bool replaced = file && write_harmlessly(file.get(), bytes) &&
                        renameat(folder, draft.c_str(), folder, name.c_str()) == 0;
  if (!replaced) remove(draft);
  return replaced;
}

void PrivateFolder::remove(const std::string& name) const {
  unlinkat(static_cast<int>(handle_), name.c_str(), 0);
}

bool PrivateFolder::try_lock(const std::string& name) {
  if (lock_ == -1) lock_ = create_file(static_cast<int>(handle_), name, 0).release();
  // Unlike flock's, this kind of lock does not pass to a fork.
  struct flock whole {};
  whole.l_type = F_WRLCK;
  if (fcntl(static_cast<int>(lock_), F_SETLK, &whole) != 0) {
    return errno != EAGAIN && errno != EACCES;
  }
  locked_name_ = name;
  return true;
}

void PrivateFolder::touch_lock() const {
  if (!locked_name_.empty()) futimens(static_cast<int>(lock_), nullptr);
}

void PrivateFolder::unlock() {
  if (!locked_name_.empty()) remove(locked_name_);
  if (lock_ != -1) close(static_cast<int>(lock_));
  locked_name_.clear();
  lock_ = -1;
}

uint64_t PrivateFolder::last_use(const std::string& name) const {
  return stamp_of(path_in(path_, name)).changed;
}

// This kind of lock lasts through the mapping, and needs neither a descriptor nor a process ID.
const MappedFile* PrivateFolder::map_for_life(const std::string& name,
                                              const std::string& bytes) const {
  if (!stores_cannot_fault(static_cast<int>(handle_))) return nullptr;
  const auto file = create_file(static_cast<int>(handle_), name, O_EXCL);
  if (!file) return nullptr;
  // Written, since a store to a hole would raise SIGBUS on a full disk.
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0 && write_harmlessly(file.get(), bytes)) {
    void* shared = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
    if (shared != MAP_FAILED) return pointer_that_forks_lose(shared, bytes.size());
  }
  remove(name);
  return nullptr;
}

std::optional<std::string> PrivateFolder::take_if_abandoned(const std::string& name,
                                                            size_t limit) const {
  const auto file = open_descriptor(static_cast<int>(handle_), name.c_str(), O_RDWR | O_NOFOLLOW);
  struct stat status {};
  if (!is_private(file, status) || !S_ISREG(status.st_mode)) return std::nullopt;
  // An empty one may be about to be locked.
  if (status.st_size == 0 && time(nullptr) - status.st_mtime < 60) return std::nullopt;
  if (flock(file.get(), LOCK_EX | LOCK_NB) != 0) return std::nullopt;
  std::string bytes = read_up_to(file.get(), std::min(static_cast<size_t>(status.st_size), limit));
  if (unlinkat(static_cast<int>(handle_), name.c_str(), 0) != 0) return std::nullopt;
  return bytes;
}

std::string make_scratch_folder(const std::string& parent) {
  make_folders(parent);
  constexpr uint64_t day = uint64_t{24} * 60 * 60 * 1'000'000'000;
  for (const auto& name : list_folder(parent).names) {
    const std::string old = path_in(parent, name);
    if (glob_matches("cleat-scratch-??????", name) && stamp_of(old).modified + day < file_clock()) {
      remove_scratch_folder(old);
    }
  }
  std::string path = path_in(absolute(parent), "cleat-scratch-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) return {};
  chmod(path.c_str(), 0700);
  return path;
}

void remove_scratch_folder(const std::string& path) {
  constexpr int most_descriptors = 4;
  const auto remove_one = [](const char* file, const struct stat*, int, FTW*) {
    std::remove(file);
    return 0;
  };
  nftw(path.c_str(), remove_one, most_descriptors, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

bool is_own_folder(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

std::string usual_runtime_folder() { return concat({"/run/user/", decimal(geteuid()), "/cleat"}); }

std::string temporary_folder_for_user(const std::string& preferred_parent) {
  return path_in(preferred_parent.empty() ? "/tmp" : preferred_parent,
                 concat({"cleat-", decimal(geteuid())}));
}

}  // namespace cleat::os
