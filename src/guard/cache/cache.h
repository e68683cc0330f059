// The files that a user's programs share: plans, doubts, passes and markers. No verdict is kept.
//
// A rehearsal takes far longer than a start, so its result must outlive the process. Each entry is
// one file, named by a digest of its key, and says which files it rests on and how long it holds.
// There are two folders. The runtime folder is the login's, and is quick and local. The lasting one
// is in the home, and survives a reboot. After a reboot, recall_lasting() misses in the first,
// finds the entry in the second, and copies it over. An entry that is missing, damaged or out of
// date is simply not there.
#pragma once

#include <memory>

#include "base/archive.h"
#include "base/out_of_time.h"
#include "guard/os/private_folder.h"
#include "guard/os/watched_file.h"
#include "guard/policy/lifetimes.h"
#include "loader/settings/settings.h"
#include "os/deadline.h"

namespace cleat {

// An entry holds until it is this old, or one of these files changes.
struct Validity {
  void fields(auto& each) { each(seconds, files); }

  int64_t seconds = lifetime::unlimited;
  std::vector<WatchedFile> files{};
};

class Cache {
 public:
  enum class Kind : uint8_t { plan, pass, hang, doubts, endings, empty_start };
  enum class Folder : uint8_t { runtime, lasting };

  // Only a digest of the text reaches the disk, since variables may hold secrets.
  struct Key {
    Kind kind;
    std::string text;
    Folder folder = Folder::runtime;
  };

  template <class Value>
  struct Entry {
    Value value{};
    Validity validity{};
    bool holds = false;
  };

  Cache() = default;  // keeps nothing
  // With a finding if no runtime folder can be trusted. The lasting one is opened when needed.
  Cache(const Settings& settings, Findings& findings);

  explicit operator bool() const { return runtime_ != nullptr; }
  std::string path_of(const Key& key);
  Finding why_unwritable() const;

  // Also one that no longer holds. Nothing if it is missing, damaged or another release's.
  template <class Value>
  std::optional<Entry<Value>> find(const Key& key) {
    return entry_in<Value>(read(key.folder, name_of(key)));
  }

  template <class Value>
  std::optional<Value> recall(const Key& key) {
    auto entry = find<Value>(key);
    return entry && entry->holds ? std::optional(std::move(entry->value)) : std::nullopt;
  }

  template <class Value>
  bool keep(const Key& key, const Value& value, const Validity& validity) {
    return write(key, validity, encode(value));
  }

  // These two use the lasting folder, and a duplicate in the runtime folder that spares a warm
  // start from touching the home.
  template <class Value>
  std::optional<Value> recall_lasting(const Key& key) {
    if (auto value = recall<Value>(key)) return value;
    auto entry = find<Value>({key.kind, key.text, Folder::lasting});
    if (!entry || !entry->holds) return std::nullopt;
    keep(key, entry->value, {lifetime::of_copy_from_lasting_folder, entry->validity.files});
    return std::move(entry->value);
  }

  template <class Value>
  void keep_lasting(const Key& key, const Value& value, Validity validity) {
    if (keep({key.kind, key.text, Folder::lasting}, value, validity)) {
      validity.seconds = lifetime::of_copy_from_lasting_folder;
    }
    keep(key, value, validity);
  }

  void forget(const Key& key);
  // Forgets all but the endings of this machine. That includes what the user's other sessions have,
  // such as a cron job, whose runtime folder is another.
  void renew();

  // Null if it keeps nothing.
  const os::PrivateFolder* runtime_folder() const { return runtime_.get(); }
  // Is in the name of each file there, since machines may share the folder.
  const std::string& boot_tag() const { return boot_tag_; }

  // One process at a time makes an entry. This waits while another does and shows progress. If it
  // had to wait, it leaves the turn free: the other may have been unable to write.
  Interruption await_turn(const Key& key, os::Deadline deadline);
  void show_progress();
  void end_turn();

 private:
  template <class Value>
  static std::optional<Entry<Value>> entry_in(std::optional<Entry<std::string>> raw) {
    Entry<Value> entry;
    if (!raw || !decode(raw->value, entry.value)) return std::nullopt;
    entry.validity = std::move(raw->validity);
    entry.holds = raw->holds;
    return entry;
  }

  std::string name_of(const Key& key);
  const std::string& lasting_prefix();
  os::PrivateFolder* folder(Folder which, bool may_create);
  std::optional<Entry<std::string>> read(Folder which, const std::string& name);
  bool write(const Key& key, const Validity& validity, const std::string& bytes);

  const Settings* settings_ = nullptr;
  std::string boot_tag_;
  std::string lasting_prefix_;
  std::unique_ptr<os::PrivateFolder> runtime_;
  std::unique_ptr<os::PrivateFolder> lasting_;
};

}  // namespace cleat
