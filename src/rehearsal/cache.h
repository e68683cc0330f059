// The folder that a user's programs share. Every release prunes the files of every other.
#pragma once

#include <cstdlib>
#include <memory>

#include "os/private_folder.h"
#include "settings/settings.h"

namespace cleat {

class Cache {
 public:
  // Null, with a finding, if no folder can be trusted.
  static std::unique_ptr<Cache> open(const Settings& settings, Findings& findings);
  Cache(const std::string& path, bool shared_parent) : folder(path, shared_parent) {}

  static std::string name_for(std::string_view key, std::string_view suffix = {});
  // Nothing if the file is missing or damaged.
  std::optional<os::PrivateFolder::Entry> read(const std::string& name) const;
  bool write(const std::string& name, const std::string& bytes) const;

  Finding why_unusable() const;

  os::PrivateFolder folder;
};

// How long news is believed.
inline constexpr int64_t hang_lifetime_seconds = 300;
inline constexpr int64_t bad_lifetime_seconds = 3600;
inline constexpr int64_t longest_lifetime_seconds = 86'400;

// A file from the future says that the clock has been set back.
inline bool is_within(int64_t lifetime_seconds, const os::PrivateFolder::Entry& entry) {
  return std::abs(entry.age_seconds) < lifetime_seconds;
}

}  // namespace cleat
