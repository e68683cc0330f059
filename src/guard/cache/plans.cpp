#include "guard/cache/plans.h"

#include <algorithm>

#include "guard/cache/plan_files.h"
#include "guard/policy/keeping.h"
#include "loader/discovery/known_drivers.h"
#include "os/machine.h"

namespace cleat {
namespace {

using Folder = Cache::Folder;

// What changes the order of the platforms or the repairs. It need not hold what can make a driver
// die: a death in it is only a doubt. A bundle unpacks Cleat anew at each run, so only the
// size tells its builds apart.
std::string set_up_of(const Inputs& inputs, std::optional<int64_t> share_ms) {
  const Settings& settings = inputs.settings;
  Writer key;
  key(os::stamp_of(inputs.host.own_file).size, os::stamp_of(os::linker_cache_file()),
      inputs.host.dlopen_wrapped, settings.strict, settings.assume_icd,
      share_ms.value_or(settings.timeout_ms), steering_entries(settings.environment));
  for (const auto& rule : rules_on_drivers(inputs.rules)) {
    key(rule.action, rule.conditions, rule.is_users);
  }
  for (const auto& driver : inputs.discovery.drivers) {
    key(driver.label, driver.library, driver.bare_name, driver.stamp, driver.refusal.cause,
        driver.usual_entry);
    // These may be in the working folder, where a look can hang.
    const KnownDriver* known = driver.refusal ? nullptr : known_driver_for(driver.library);
    if (known == nullptr) continue;
    for (const auto& file : with_variables(known->files, settings.environment)) {
      key(os::stamp_of(file));
    }
  }
  return key.take();
}

enum class EmptyStart : uint8_t { noted, spent };

bool fits(const StoredPlan& plan, const Inputs& inputs) {
  const size_t count = inputs.discovery.drivers.size();
  const auto has_rivals_in_range = [&](const PlanEntry& driver) {
    return std::ranges::all_of(driver.rivals, [&](size_t rival) { return rival < count; });
  };
  return plan.drivers.size() == count && std::ranges::all_of(plan.drivers, has_rivals_in_range);
}

}  // namespace

PlanCache::PlanCache(Cache& cache, const Inputs& inputs, std::optional<int64_t> share_ms)
    : cache_(cache),
      inputs_(inputs),
      set_up_(cache ? set_up_of(inputs, share_ms) : std::string()) {}

// Reading the hardware is too slow for a warm start, so the runtime folder's key has the boot's ID
// instead.
Cache::Key PlanCache::first_key(Folder folder) {
  if (folder == Folder::runtime) return {Cache::Kind::plan, os::reachable_devices() + set_up_};
  if (!hardware_) hardware_ = os::hardware_state();
  return {Cache::Kind::plan, *hardware_ + set_up_, folder};
}

// The first plan for a key says which libraries the drivers seek. A program whose search path gives
// other files for them has a plan of its own.
std::pair<Cache::Key, std::optional<Cache::Entry<StoredPlan>>> PlanCache::look_up(Folder folder) {
  Cache::Key key = first_key(folder);
  for (const bool first : {true, false}) {
    auto entry = cache_.find<StoredPlan>(key);
    if (!entry) break;
    const Strings found = files_on_path(entry->value.sought, inputs_.host.library_folders);
    if (found == entry->value.on_path) return {key, std::move(entry)};
    if (first) key.text += encode(found);
  }
  return {key, std::nullopt};
}

std::optional<StoredPlan> PlanCache::recall() {
  if (!cache_) return std::nullopt;
  const auto is_good = [&](const std::optional<Cache::Entry<StoredPlan>>& entry) {
    return entry && entry->holds && fits(entry->value, inputs_);
  };
  auto [key, entry] = look_up(Folder::runtime);
  if (!is_good(entry)) {
    entry = look_up(Folder::lasting).second;
    if (!is_good(entry)) return std::nullopt;
    entry->value.is_from_lasting_folder = true;
    cache_.keep(key, entry->value, {lifetime::of_copy_from_lasting_folder, entry->validity.files});
  }
  file_ = cache_.path_of(key);
  return std::move(entry->value);
}

bool PlanCache::keep(const StoredPlan& plan, const std::vector<WatchedFile>& files) {
  const Cache::Key lasting = look_up(Folder::lasting).first;
  const PlanLifetime life = lifetime_of(plan.drivers, inputs_);
  if (life.is_lasting) {
    cache_.keep(lasting, plan, {lifetime::unlimited, files});
  } else {
    cache_.forget(lasting);
  }
  const Cache::Key key = look_up(Folder::runtime).first;
  const bool kept = cache_.keep(key, plan, {life.seconds, files});
  if (kept) cache_.forget(empty_start_key());
  file_ = kept ? cache_.path_of(key) : std::string();
  return kept;
}

void PlanCache::note_empty_start() {
  if (cache_.recall<EmptyStart>(empty_start_key())) return;
  cache_.keep(empty_start_key(), EmptyStart::noted, {lifetime::of_empty_start});
}

bool PlanCache::has_empty_start() {
  return cache_.recall<EmptyStart>(empty_start_key()) == EmptyStart::noted;
}

bool PlanCache::spend_empty_start() {
  return cache_.keep(empty_start_key(), EmptyStart::spent, {lifetime::without_further_empty_start});
}

void PlanCache::forget(Folder folder) {
  if (cache_) cache_.forget(look_up(folder).first);
}

}  // namespace cleat
