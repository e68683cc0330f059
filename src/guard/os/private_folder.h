// A folder that only this user can write, for files that are trusted to name code. On Windows the
// system and its administrators may too.
//
// A plan names libraries to preload, so whoever can write the cache can run code in the user's
// programs. The owner and permissions are therefore checked on the open folder, and again on each
// open file. If another user has made /tmp/cleat-1000 first, the object is false and nothing is
// read from it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cleat::os {

// A file's bytes in memory. Storing to them takes no system call.
struct MappedFile {
  char* bytes = nullptr;  // null in a fork, which has neither the memory nor the lock
};

class PrivateFolder {
 public:
  // Creates the folder if need be. `shared_parent` says that others can put a link in its place.
  PrivateFolder(const std::string& path, bool shared_parent);
  ~PrivateFolder();  // releases the lock
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  explicit operator bool() const { return handle_ != -1; }
  const std::string& path() const { return path_; }

  struct Entry {
    std::string bytes;
    int64_t age_seconds = 0;
  };
  // Nothing unless it is a regular file of at most `limit` bytes that only this user can write.
  // Reading does not change its age, but shows in last_use().
  std::optional<Entry> read(const std::string& name, size_t limit) const;
  // Readers see the old file or the new one, never a part.
  bool replace(const std::string& name, const std::string& bytes) const;
  void remove(const std::string& name) const;
  // False only while another process holds the lock: where locks do not work, nobody waits.
  bool try_lock(const std::string& name);
  void touch_lock() const;  // which shows in last_use() of its file
  void unlock();            // and removes the lock's file
  uint64_t last_use(const std::string& name) const;

  // Makes a file that stays locked and mapped until this process ends. Null if it cannot, or if a
  // store to that memory might fault.
  const MappedFile* map_for_life(const std::string& name, const std::string& bytes) const;
  // Removes such a file once its process has ended, and gives its bytes. Only one caller gets them.
  std::optional<std::string> take_if_abandoned(const std::string& name, size_t limit) const;

 private:
  std::string path_;
  intptr_t handle_ = -1;
  intptr_t lock_ = -1;
  std::string locked_name_;
};

// A new folder inside `parent`, which is made if need be. Empty if that fails, and on Windows. It
// removes those that programs were killed too soon to remove, after a day.
std::string make_scratch_folder(const std::string& parent);
// With all that is in it. Follows no link.
void remove_scratch_folder(const std::string& path);

bool is_own_folder(const std::string& path);
// Cleat's runtime folder in an ordinary login of this user; empty where the system has none.
std::string usual_runtime_folder();

// The place for this user's short-lived files, given the value of TMPDIR (which may be empty).
// Empty if there is none.
std::string temporary_folder_for_user(const std::string& preferred_parent);

}  // namespace cleat::os
