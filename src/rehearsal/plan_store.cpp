#include "rehearsal/plan_store.h"

#include <algorithm>

#include "base/archive.h"
#include "build_config.h"
#include "discovery/known_drivers.h"
#include "os/machine.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

// What changes the order of the platforms or the repairs. It need not hold what can make a driver
// die: no death is believed without proof. A bundle unpacks Cleat anew at each run, so only the
// size tells its builds apart.
std::string key_for(const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  Writer key;
  key(std::string(build::version), os::stamp_of(inputs.host.own_file).size, os::machine_state(),
      os::stamp_of(os::linker_cache_file()), inputs.host.dlopen_wrapped, settings.strict,
      settings.assume_icd, settings.timeout_ms, steering_entries(settings.environment),
      inputs.rules);
  for (const auto& file : steering_files(settings.environment)) key(os::stamp_of(file));
  for (const auto& driver : inputs.discovery.drivers) {
    key(driver.label, driver.library, driver.bare_name, driver.stamp, driver.refusal.cause,
        driver.usual_entry);
  }
  return key.take();
}

// Bad news expires sooner, since its cause may have passed.
int64_t lifetime_seconds(const std::vector<DriverPlan>& drivers) {
  int64_t lifetime = longest_lifetime_seconds;
  for (const auto& planned : drivers) {
    if (planned.withheld.cause == Cause::hung) return hang_lifetime_seconds;
    if (planned.withheld || device_count(planned.result.platforms) == 0) {
      lifetime = bad_lifetime_seconds;
    }
  }
  return lifetime;
}

// The stored plan must be for exactly the drivers that were just discovered.
bool is_for_same_drivers(const std::vector<DriverPlan>& stored,
                         const std::vector<DriverPlan>& fresh) {
  const auto identities = [](const std::vector<DriverPlan>& drivers) {
    Strings list;
    for (const auto& planned : drivers) {
      list.push_back(encode(planned.candidate, planned.request.library));
    }
    sort_unique(list);
    return list;
  };
  return stored.size() == fresh.size() && identities(stored) == identities(fresh);
}

}  // namespace

PlanStore::PlanStore(Cache& cache, const Inputs& inputs)
    : cache_(cache), inputs_(inputs), key_(key_for(inputs)) {}

// The first plan for a key says which libraries the drivers seek. A program whose search path gives
// other files for them has a plan of its own.
bool PlanStore::read(Plan& plan, bool use) {
  name_ = Cache::name_for(key_);
  for (const bool first : {true, false}) {
    const auto entry = cache_.read(name_);
    StoredPlan stored;
    if (!entry || !decode(entry->bytes, stored)) return false;
    const Strings found = files_on_path(stored.files.sought, inputs_.host.library_folders);
    if (found != stored.files.on_path) {
      if (first) name_ = Cache::name_for(encode(key_, found));
      continue;
    }
    const auto& watched = stored.files.watched;
    if (!use || !is_for_same_drivers(stored.drivers, plan.drivers) ||
        !is_within(lifetime_seconds(stored.drivers), *entry) ||
        !std::all_of(watched.begin(), watched.end(), is_unchanged)) {
      return false;
    }
    plan.drivers = std::move(stored.drivers);
    plan.made_at = stored.made_at;
    plan.origin = Plan::Origin::cached;
    plan.cache_file = path_in(cache_.folder.path(), name_);
    return true;
  }
  return false;
}

bool PlanStore::find(Plan& plan, bool use) {
  if (read(plan, use)) return true;
  if (!use) return false;
  // Long enough for the other process to sit out one hang, but it may be stopped for good.
  constexpr int pause_ms = 5;
  const int64_t patience_ms = inputs_.settings.timeout_ms + 5000;
  int64_t waited = 0;
  for (; !cache_.folder.try_lock(name_ + ".lock") && waited < patience_ms; waited += pause_ms) {
    os::sleep_ms(pause_ms);
  }
  // If the leader has left no plan, this process may not either, so nobody is to wait for it.
  if (waited > 0) cache_.folder.unlock();
  return read(plan, use);
}

void PlanStore::write(Plan& plan, PlanFiles files) {
  // Another program may have written the first plan meanwhile.
  read(plan, false);
  if (cache_.write(name_, encode(StoredPlan{plan.made_at, std::move(files), plan.drivers}))) {
    plan.cache_file = path_in(cache_.folder.path(), name_);
  } else {
    plan.findings.push_back(cache_.why_unusable());
  }
}

}  // namespace cleat
