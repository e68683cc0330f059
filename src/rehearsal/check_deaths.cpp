#include "rehearsal/check_deaths.h"

#include <algorithm>

#include "base/archive.h"
#include "build_config.h"

namespace cleat {
namespace {

// Causes are stored as numbers, which another release may count otherwise.
std::string check_deaths_file() {
  return Cache::name_for(encode(std::string(build::version), Cause::count), ".checked");
}

std::optional<CheckDeath> death_in(const DriverPlan& planned) {
  const auto& notes = planned.result.notes;
  CheckDeath found{planned.request.library,
                   {},
                   planned.withheld,
                   !notes.empty() && notes.front().cause == Cause::works_alone};
  for (const auto& platform : planned.result.platforms) {
    for (const auto& device : platform.devices) {
      if (is_death(found.death) || !is_death(device.fault)) continue;
      found.death = device.fault;
      found.in_kernel = true;
    }
  }
  // What died only in a copy of the checking program says nothing about other programs.
  const bool shared = found.in_kernel || planned.ground != Ground::settled;
  if (!shared || !is_death(found.death) || is_kill(found.death)) return std::nullopt;
  return found;
}

std::vector<WatchedFile> files_of(const DriverPlan& planned, const LibrariesSeen& seen) {
  Strings paths = {planned.request.library};
  for (const auto& library : planned.libraries) paths.push_back(library.path);
  if (const auto loaded = seen.while_loading.find(paths[0]); loaded != seen.while_loading.end()) {
    append(paths, loaded->second);
  }
  sort_unique(paths);
  std::vector<WatchedFile> files;
  for (const auto& path : paths) {
    if (const auto stamp = os::stamp_of(path); stamp.exists()) files.push_back({path, stamp});
  }
  return files;
}

}  // namespace

std::vector<CheckDeath> read_check_deaths(const Cache& cache) {
  std::vector<CheckDeath> deaths;
  const auto entry = cache.read(check_deaths_file());
  if (!entry || !decode(entry->bytes, deaths)) return {};
  std::erase_if(deaths, [](const CheckDeath& death) {
    return !std::all_of(death.files.begin(), death.files.end(), is_unchanged);
  });
  return deaths;
}

void record_check_deaths(const Cache& cache, const Plan& checked, const LibrariesSeen& seen) {
  auto deaths = read_check_deaths(cache);
  for (const auto& planned : checked.drivers) {
    if (!planned.rehearsed) continue;
    std::erase_if(deaths, [&](const CheckDeath& earlier) {
      return os::is_same_file(earlier.library, planned.request.library);
    });
    if (auto death = death_in(planned)) {
      death->files = files_of(planned, seen);
      deaths.push_back(std::move(*death));
    }
  }
  if (deaths.empty()) {
    cache.folder.remove(check_deaths_file());
  } else {
    cache.write(check_deaths_file(), encode(deaths));
  }
}

}  // namespace cleat
