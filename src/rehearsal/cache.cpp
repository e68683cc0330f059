#include "rehearsal/cache.h"

#include <map>

#include "os/files.h"
#include "os/machine.h"
#include "os/path.h"

namespace cleat {
namespace {

constexpr std::string_view file_prefix = "cleat-plan-";
constexpr size_t digest_size = 32;
constexpr size_t largest_file = size_t{8} << 20;
constexpr size_t most_files = 128;

void prune(const os::PrivateFolder& folder) {
  const Strings names = os::list_folder(folder.path()).names;
  if (names.size() <= most_files) return;
  std::multimap<uint64_t, std::string, std::greater<>> latest_first;
  for (const auto& name : names) {
    if (name.starts_with(file_prefix)) latest_first.emplace(folder.last_use(name), name);
  }
  size_t count = 0;
  for (const auto& file : latest_first) {
    if (++count > most_files) folder.remove(file.second);
  }
}

}  // namespace

std::unique_ptr<Cache> Cache::open(const Settings& settings, Findings& findings) {
  std::unique_ptr<Cache> cache;
  if (!settings.cache_folder.empty()) {
    cache = std::make_unique<Cache>(settings.cache_folder, false);
  } else {
    const std::string runtime = settings.environment.get("XDG_RUNTIME_DIR");
    if (os::is_absolute(runtime)) cache = std::make_unique<Cache>(path_in(runtime, "cleat"), true);
    for (const auto& parent : {settings.environment.get("TMPDIR"), std::string()}) {
      if (cache && cache->folder) break;
      cache = std::make_unique<Cache>(os::temporary_folder_for_user(parent), true);
    }
  }
  if (cache->folder) return cache;
  findings.push_back(cache->why_unusable());
  return nullptr;
}

Finding Cache::why_unusable() const {
  const bool is_someone_elses = !folder && os::stamp_of(folder.path()).exists();
  if (is_someone_elses || os::may_write(folder.path())) return cause::cache_unusable{folder.path()};
  return cause::cache_read_only{folder.path()};
}

// Only a digest of the key is stored: variables may hold secrets.
std::string Cache::name_for(std::string_view key, std::string_view suffix) {
  return concat({file_prefix, digest(key), suffix});
}

std::optional<os::PrivateFolder::Entry> Cache::read(const std::string& name) const {
  auto entry = folder.read(name, largest_file);
  if (!entry || entry->bytes.size() < digest_size) return std::nullopt;
  const std::string written = entry->bytes.substr(0, digest_size);
  entry->bytes.erase(0, digest_size);
  return written == digest(name + entry->bytes) ? entry : std::nullopt;
}

bool Cache::write(const std::string& name, const std::string& bytes) const {
  const bool written = bytes.size() + digest_size <= largest_file &&
                       folder.replace(name, digest(name + bytes) + bytes);
  prune(folder);
  return written;
}

}  // namespace cleat
