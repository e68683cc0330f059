#include "guard/cache/history.h"

#include <algorithm>

#include "guard/cache/marker.h"
#include "guard/os/child.h"
#include "loader/discovery/known_drivers.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr size_t most_doubts = 128;

// Not by its path, which is new at each start of a bundle that unpacks itself.
std::string identity_of(const std::string& file) {
  return encode(std::string(file_name(file)), is_bare_name(file) ? 0 : os::stamp_of(file).size);
}

// A refusal may be meant for this program alone, and must not cost the others their guard.
Cache::Key key_of_refusal(const Host& host) {
  return {Cache::Kind::hang, encode(host.program, os::own_restrictions())};
}

Cache::Key key_of_silence() { return {Cache::Kind::hang, {}}; }

}  // namespace

Endings update_endings(Cache& cache) {
  const Cache::Key key{Cache::Kind::endings, {}};
  const auto markers = sweep_markers(cache);
  Endings endings = cache.recall<Endings>(key).value_or(Endings());
  forget_old_endings(endings, os::seconds_since_1970());
  const std::string before = encode(endings);
  Doubts new_doubts;
  for (const auto& marker : markers) {
    for (auto& doubt : count_endings(marker, os::file_clock(), endings)) {
      new_doubts.push_back(std::move(doubt));
    }
  }
  if (encode(endings) != before) {
    forget_old_endings(endings, os::seconds_since_1970());
    cache.keep(key, endings, {lifetime::of_ending});
  }
  if (!new_doubts.empty()) {
    Doubts doubts = recall_doubts(cache);
    for (auto& doubt : new_doubts) add_doubt(doubts, std::move(doubt));
    keep_doubts(cache, std::move(doubts));
  }
  return endings;
}

Doubts recall_doubts(Cache& cache) {
  const Cache::Key key{Cache::Kind::doubts, {}};
  auto doubts = cache.recall_lasting<Doubts>(key);
  // An empty list is stored too, or every start would look in the home.
  if (!doubts) cache.keep(key, doubts.emplace(), {lifetime::of_copy_from_lasting_folder});
  return std::move(*doubts);
}

void keep_doubts(Cache& cache, Doubts doubts) {
  doubts.resize(std::min(doubts.size(), most_doubts));
  cache.keep_lasting({Cache::Kind::doubts, {}}, doubts, {});
}

void keep_doubt(Cache& cache, Doubt doubt) {
  Doubts kept = recall_doubts(cache);
  add_doubt(kept, std::move(doubt));
  keep_doubts(cache, std::move(kept));
}

bool is_about(const Doubt& doubt, const Candidate& driver) {
  const DoubtScope* scope = scope_of(doubt);
  if (scope == nullptr) return false;
  const bool is_its_library =
      scope->library == driver.library ||
      (os::is_absolute(scope->library) && os::stamp_of(scope->library).is_same_file(driver.stamp));
  return is_its_library && std::ranges::all_of(scope->files, is_unchanged);
}

std::vector<WatchedFile> files_behind(const std::string& library, const PlanEntry& entry,
                                      Strings loaded) {
  loaded.push_back(library);
  for (const auto& used : entry.libraries) loaded.push_back(used.path);
  return watch_files(std::move(loaded));
}

Finding recall_why_no_child(Cache& cache, const Host& host) {
  if (auto silence = cache.recall<Finding>(key_of_silence())) return std::move(*silence);
  return cache.recall<Finding>(key_of_refusal(host)).value_or(Finding());
}

void keep_why_no_child(Cache& cache, const Host& host, const Finding& reason) {
  const bool is_silence = reason.cause == Cause::child_silent;
  if (!is_silence && reason.cause != Cause::child_refused) return;
  if (recall_why_no_child(cache, host)) return;  // or it would never expire
  cache.keep(is_silence ? key_of_silence() : key_of_refusal(host), reason,
             {lifetime::without_child});
}

// A pass beside a clashing library holds for every program that has that library. Any other holds
// for this executable with these libraries.
Cache::Key DriverHistory::pass_key(const Doubt& doubt) const {
  Writer key;
  key(question_of(doubt), driver_.library, inputs_.settings.strict, inputs_.host.can_bind_deeply,
      steering_entries(inputs_.settings.environment));
  if (is_a<ClashingLibrary>(doubt)) {
    for (const auto& library : clashing_) key(identity_of(library.path), library.is_global);
  } else {
    key(identity_of(inputs_.host.program), os::stamp_of(inputs_.host.program).modified);
    for (const auto& module : inputs_.host.modules) key(identity_of(module.path));
  }
  return {Cache::Kind::pass, key.take()};
}

std::optional<Repair> DriverHistory::recall_pass(const Doubt& doubt) {
  return cache_ ? cache_.recall_lasting<Repair>(pass_key(doubt)) : std::nullopt;
}

void DriverHistory::keep_pass(const Doubt& doubt, const Repair& repair, int64_t seconds) {
  Strings paths = {driver_.library};
  for (const auto& library : entry_.libraries) paths.push_back(library.path);
  for (const auto& preload : repair.preloads) paths.push_back(preload.path);
  if (cache_) {
    cache_.keep_lasting(pass_key(doubt), repair, {seconds, watch_files(std::move(paths))});
  }
}

Cache::Key DriverHistory::hang_key(std::optional<int64_t> share_ms) const {
  const int64_t limit_ms = share_ms.value_or(inputs_.settings.timeout_ms);
  return {Cache::Kind::hang, encode(driver_.library, driver_.stamp, limit_ms)};
}

bool DriverHistory::has_hung_lately(std::optional<int64_t> share_ms) {
  return cache_.recall<bool>(hang_key({})) || (share_ms && cache_.recall<bool>(hang_key(share_ms)));
}

void DriverHistory::note_hang(std::optional<int64_t> share_ms) {
  cache_.keep(hang_key(share_ms), true, {lifetime::of_hang});
}

}  // namespace cleat
