#include "guard/cache/cache.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "base/release.h"
#include "guard/cache/places.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/path.h"
#include "os/process.h"
#include "os/unconfined.h"

namespace cleat {
namespace {

// Every release prunes the files that start so.
constexpr std::string_view file_prefix = "cleat-plan-";
constexpr size_t digest_size = 32;
constexpr size_t largest_file = size_t{8} << 20;
constexpr size_t most_runtime_files = 128;
constexpr size_t most_lasting_files = 1024;  // a cluster's nodes share one home

std::string_view suffix_of(Cache::Kind kind) {
  constexpr std::array suffixes = {"", ".pass", ".hang", ".doubts", ".ended", ".empty"};
  return suffixes.at(static_cast<size_t>(kind));
}

bool is_of_kind(std::string_view name, std::string_view prefix, Cache::Kind kind) {
  const size_t length = prefix.size() + digest_size;
  return name.starts_with(prefix) && name.size() >= length &&
         name.substr(length) == suffix_of(kind);
}

void prune(const os::PrivateFolder& folder, size_t most_files) {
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

// The best first.
Strings runtime_places(const Settings& settings) {
  if (!settings.cache_folder.empty()) return {settings.cache_folder};
  Strings places;
  const std::string runtime = settings.environment.get("XDG_RUNTIME_DIR");
  if (os::is_absolute(runtime)) places.push_back(path_in(runtime, "cleat"));
  add_once(places, os::temporary_folder_for_user(settings.environment.get("TMPDIR")));
  add_once(places, os::temporary_folder_for_user({}));
  std::erase(places, "");
  return places;
}

std::string lasting_place(const Settings& settings) {
  return settings.cache_folder.empty() ? cache_folder_in_home(settings.environment)
                                       : settings.cache_folder;
}

Finding why_unusable(const os::PrivateFolder& folder) {
  const bool is_someone_elses = !folder && os::stamp_of(folder.path()).exists();
  if (is_someone_elses || os::may_write(folder.path())) return cause::cache_unusable{folder.path()};
  return cause::cache_read_only{folder.path()};
}

void remove_what_a_check_renews(const os::PrivateFolder& folder, std::string_view prefix) {
  for (const auto& name : os::list_folder(folder.path()).names) {
    for (const Cache::Kind kind :
         {Cache::Kind::plan, Cache::Kind::pass, Cache::Kind::hang, Cache::Kind::doubts}) {
      if (is_of_kind(name, prefix, kind)) folder.remove(name);
    }
  }
}

}  // namespace

Cache::Cache(const Settings& settings, Findings& findings)
    : settings_(&settings), boot_tag_(digest(os::boot_id()).substr(0, 8)) {
  for (const auto& place : runtime_places(settings)) {
    runtime_ = std::make_unique<os::PrivateFolder>(place, settings.cache_folder.empty());
    if (*runtime_) return;
  }
  findings.push_back(runtime_ ? why_unusable(*runtime_) : cause::no_temporary_folder{});
  runtime_.reset();
}

Finding Cache::why_unwritable() const { return why_unusable(*runtime_); }

os::PrivateFolder* Cache::folder(Folder which, bool may_create) {
  if (which == Folder::runtime || !runtime_) return runtime_.get();
  if (!lasting_) {
    const std::string place = lasting_place(*settings_);
    if (place.empty() || (!may_create && !os::stamp_of(place).exists())) return nullptr;
    lasting_ = std::make_unique<os::PrivateFolder>(place, false);
  }
  return *lasting_ ? lasting_.get() : nullptr;
}

const std::string& Cache::lasting_prefix() {
  if (lasting_prefix_.empty()) {
    lasting_prefix_ = concat({file_prefix, digest(os::machine_name()).substr(0, 12), "-"});
  }
  return lasting_prefix_;
}

std::string Cache::name_of(const Key& key) {
  const std::string prefix =
      key.folder == Folder::lasting ? lasting_prefix() : concat({file_prefix, boot_tag_, "-"});
  return concat({prefix, digest(release_tag() + key.text), suffix_of(key.kind)});
}

std::string Cache::path_of(const Key& key) {
  const os::PrivateFolder* place = folder(key.folder, false);
  return place != nullptr ? path_in(place->path(), name_of(key)) : std::string();
}

std::optional<Cache::Entry<std::string>> Cache::read(Folder which, const std::string& name) {
  const os::PrivateFolder* place = folder(which, false);
  const auto file = place != nullptr ? place->read(name, largest_file) : std::nullopt;
  if (!file || file->bytes.size() < digest_size) return std::nullopt;
  const std::string_view body = std::string_view(file->bytes).substr(digest_size);
  Entry<std::string> entry;
  if (!file->bytes.starts_with(digest(concat({release_tag(), name, body}))) ||
      !decode(body, entry.validity, entry.value)) {
    return std::nullopt;
  }
  // A file from the future says that the clock has been set back.
  entry.holds = std::abs(file->age_seconds) < entry.validity.seconds &&
                std::ranges::all_of(entry.validity.files, is_unchanged);
  return entry;
}

bool Cache::write(const Key& key, const Validity& validity, const std::string& bytes) {
  const os::PrivateFolder* place = folder(key.folder, true);
  if (place == nullptr) return false;
  const std::string name = name_of(key);
  const std::string body = encode(validity, bytes);
  const bool written = body.size() + digest_size <= largest_file &&
                       place->replace(name, digest(release_tag() + name + body) + body);
  prune(*place, key.folder == Folder::lasting ? most_lasting_files : most_runtime_files);
  return written;
}

void Cache::forget(const Key& key) {
  if (const os::PrivateFolder* place = folder(key.folder, false)) place->remove(name_of(key));
}

void Cache::renew() {
  if (!runtime_) return;
  Strings places = runtime_places(*settings_);
  if (settings_->cache_folder.empty()) add_once(places, os::usual_runtime_folder());
  for (const auto& place : places) {
    if (!os::stamp_of(place).exists()) continue;
    const os::PrivateFolder session(place, settings_->cache_folder.empty());
    if (session) remove_what_a_check_renews(session, concat({file_prefix, boot_tag_, "-"}));
  }
  if (const auto* lasting = folder(Folder::lasting, false)) {
    remove_what_a_check_renews(*lasting, lasting_prefix());
  }
}

Interruption Cache::await_turn(const Key& key, os::Deadline deadline) {
  if (!runtime_) return {};
  constexpr int pause_ms = 5;
  constexpr int patience_ms = 2000;  // a stopped process, or one under a debugger, shows none
  const std::string lock = name_of(key) + ".lock";
  uint64_t progress = 0;
  bool waited = false;
  for (int still_ms = 0; !runtime_->try_lock(lock) && still_ms < patience_ms;
       still_ms += pause_ms) {
    if (deadline.has_passed()) return OutOfTime{};
    os::sleep_ms(pause_ms);
    waited = true;
    const uint64_t latest = runtime_->last_use(lock);
    if (latest != progress) still_ms = 0;
    progress = latest;
  }
  if (waited) end_turn();
  return {};
}

void Cache::show_progress() {
  if (runtime_) runtime_->touch_lock();
}

void Cache::end_turn() {
  if (runtime_) runtime_->unlock();
}

}  // namespace cleat
