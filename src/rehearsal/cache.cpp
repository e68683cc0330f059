#include "rehearsal/cache.h"

#include <algorithm>

#include "base/archive.h"
#include "build_config.h"
#include "os/machine.h"
#include "os/path.h"
#include "os/process.h"

namespace cleat {
namespace {

constexpr std::string_view plan_prefix = "cleat-plan-";
constexpr size_t digest_size = 32;
constexpr size_t largest_plan = size_t{8} << 20;
constexpr size_t most_files = 128;

// Only a digest is stored: the variables may hold secrets.
std::string key_for(const Inputs& inputs) {
  Writer key;
  key(std::string(build::version), os::stamp_of(inputs.host.own_file), os::machine_state(),
      os::stamp_of(os::linker_cache_file()), inputs.host.dlopen_wrapped,
      inputs.host.library_folders, inputs.settings.environment.steering_entries(), inputs.rules);
  for (const auto& driver : inputs.discovery.drivers) {
    key(driver.label, driver.library, driver.bare_name, driver.stamp, driver.refusal.cause);
  }
  return digest(key.take());
}

// Bad news expires, since its cause may have passed.
int64_t lifetime_seconds(const std::vector<DriverPlan>& driver_plans) {
  int64_t lifetime = INT64_MAX;
  for (const auto& planned : driver_plans) {
    if (planned.withheld.cause == Cause::hung) return 300;
    const bool bad = planned.withheld ? planned.withheld.cause != Cause::denied
                                      : device_count(planned.result.platforms) == 0;
    if (bad) lifetime = 3600;
  }
  return lifetime;
}

// A child that was killed for its job's memory says nothing about a job with more.
std::string memory_limit_behind(const std::vector<DriverPlan>& driver_plans) {
  const auto may_have_died = [](const DriverPlan& planned) {
    return planned.withheld && planned.withheld.cause != Cause::no_device_not_loaded;
  };
  return std::any_of(driver_plans.begin(), driver_plans.end(), may_have_died)
             ? os::job_memory_limit()
             : std::string();
}

// The stored driver_plans must be for exactly the drivers that were just discovered.
bool is_for_same_drivers(const std::vector<DriverPlan>& stored,
                         const std::vector<DriverPlan>& fresh) {
  const auto identities = [](const std::vector<DriverPlan>& driver_plans) {
    Strings list;
    for (const auto& planned : driver_plans) {
      list.push_back(encode(planned.candidate, planned.request.library));
    }
    sort_unique(list);
    return list;
  };
  return stored.size() == fresh.size() && identities(stored) == identities(fresh);
}

}  // namespace

std::string write_stored_plan(const StoredPlan& stored) {
  const std::string body = encode(stored);
  return digest(body) + body;
}

std::optional<StoredPlan> parse_stored_plan(std::string_view bytes) {
  if (bytes.size() < digest_size) return std::nullopt;
  const auto body = bytes.substr(digest_size);
  StoredPlan stored;
  if (!bytes.starts_with(digest(body)) || !decode(body, stored)) return std::nullopt;
  return stored;
}

PlanCache::PlanCache(const Inputs& inputs, Findings& findings)
    : inputs_(inputs), key_(key_for(inputs)), name_(concat({plan_prefix, key_})) {
  const Settings& settings = inputs.settings;
  if (!settings.cache_folder.empty()) {
    folder_.emplace(settings.cache_folder, false);
  } else {
    const std::string runtime = settings.environment.get("XDG_RUNTIME_DIR");
    if (os::is_absolute(runtime)) folder_.emplace(path_in(runtime, "cleat"), true);
    for (const auto& parent : {settings.environment.get("TMPDIR"), std::string()}) {
      if (!folder_ || !*folder_) folder_.emplace(os::temporary_folder_for_user(parent), true);
    }
  }
  if (*folder_) return;
  findings.push_back(cause::cache_unusable{folder_->path()});
  folder_.reset();
}

bool PlanCache::read(Plan& plan) const {
  const auto entry = folder_->read(name_, largest_plan);
  auto stored = entry ? parse_stored_plan(entry->bytes) : std::nullopt;
  if (!stored || stored->key != key_ || !is_for_same_drivers(stored->drivers, plan.drivers)) {
    return false;
  }
  if (stored->memory_limit != memory_limit_behind(stored->drivers)) return false;
  // A file from the future says that the clock has been set back.
  if (std::abs(entry->age_seconds) >= lifetime_seconds(stored->drivers)) return false;
  if (!std::all_of(stored->watched.begin(), stored->watched.end(), is_unchanged)) return false;
  plan.drivers = std::move(stored->drivers);
  plan.origin = Plan::Origin::cached;
  plan.cache_file = path_in(folder_->path(), name_);
  return true;
}

bool PlanCache::read_or_lock(Plan& plan) {
  if (!folder_) return false;
  if (read(plan)) return true;
  // Long enough for the other process to sit out one hang, but it may be stopped for good.
  constexpr int pause_ms = 5;
  const int64_t patience_ms = inputs_.settings.timeout_ms + 5000;
  for (int64_t waited = 0; !folder_->try_lock(name_ + ".lock") && waited < patience_ms;
       waited += pause_ms) {
    os::sleep_ms(pause_ms);
  }
  return read(plan);
}

void PlanCache::write(Plan& plan, const LibrariesSeen& libraries) {
  if (!folder_) return;
  const auto watched = files_to_watch(libraries, inputs_.host.library_folders);
  const std::string bytes =
      write_stored_plan({key_, memory_limit_behind(plan.drivers), watched, plan.drivers});
  if (bytes.size() <= largest_plan && folder_->replace(name_, bytes)) {
    plan.cache_file = path_in(folder_->path(), name_);
  } else {
    plan.findings.push_back(cause::cache_unusable{folder_->path()});
  }
  prune();
}

void PlanCache::prune() const {
  std::multimap<uint64_t, std::string, std::greater<>> newest_first;
  for (const auto& name : os::list_folder(folder_->path()).names) {
    if (!name.starts_with(plan_prefix) || name.starts_with(name_)) continue;
    newest_first.emplace(os::stamp_of(path_in(folder_->path(), name)).modified, name);
  }
  size_t count = 0;
  for (const auto& file : newest_first) {
    if (++count > most_files) folder_->remove(file.second);
  }
}

}  // namespace cleat
