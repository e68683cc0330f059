#include "loader/discovery/discovery.h"

#include <algorithm>

#include "os/path.h"

namespace cleat {
namespace {

bool is_exclusion(std::string_view pattern) { return pattern.starts_with('!'); }

std::string path_of(const Candidate& candidate) {
  return candidate.folder.empty() ? candidate.library : path_in(candidate.folder, candidate.name);
}

bool path_names(const std::string& pattern, const Candidate& driver, os::Confinement confinement) {
  for (const auto& path : {path_of(driver), driver.folder, driver.library}) {
    if (path.empty()) continue;
    if (path_matches(pattern, path) || path_matches(pattern + ".icd", path)) return true;
    if (os::lead_to_one_place(pattern, path, confinement)) return true;
  }
  return false;
}

bool pattern_names(std::string_view pattern, const Candidate& driver, os::Confinement confinement) {
  if (is_exclusion(pattern)) pattern = trim(pattern.substr(1));
  if (!is_bare_name(pattern)) return path_names(std::string(pattern), driver, confinement);
  const std::string_view name =
      is_unregistered(driver) ? file_name(driver.usual_entry) : driver.name;
  return glob_matches(pattern, name) || glob_matches(pattern, file_name(driver.library)) ||
         glob_matches(concat({pattern, ".icd"}), name);
}

// The position of the first pattern that wants the driver, or nothing if it is excluded.
std::optional<size_t> rank_of(const Candidate& driver, const Strings& patterns,
                              os::Confinement confinement) {
  std::optional<size_t> rank;
  if (std::all_of(patterns.begin(), patterns.end(), is_exclusion)) rank = 0;
  for (size_t index = 0; index < patterns.size(); ++index) {
    if (!pattern_names(patterns[index], driver, confinement)) continue;
    if (is_exclusion(patterns[index])) return std::nullopt;
    if (!rank) rank = index;
  }
  return rank;
}

}  // namespace

void select_drivers(std::vector<Candidate>& drivers, const Strings& patterns,
                    os::Confinement confinement, Findings& findings) {
  if (patterns.empty()) return;
  for (const auto& pattern : patterns) {
    const auto named = [&](const Candidate& driver) {
      return pattern_names(pattern, driver, confinement);
    };
    if (std::none_of(drivers.begin(), drivers.end(), named)) {
      findings.push_back(cause::matches_nothing{.variable = "CLEAT_DRIVERS", .value = pattern});
    }
  }
  for (auto& driver : drivers) {
    const auto rank = rank_of(driver, patterns, confinement);
    driver.rank = rank.value_or(patterns.size());
    if (!rank) driver.refusal = cause::excluded{};
  }
  std::ranges::stable_sort(
      drivers, [](const Candidate& one, const Candidate& other) { return one.rank < other.rank; });
}

bool are_namesakes(const Candidate& one, const Candidate& other) {
  return one.name == other.name && path_of(one) != path_of(other);
}

void label_candidates(std::vector<Candidate>& candidates) {
  for (auto& candidate : candidates) {
    const auto is_namesake = [&](const Candidate& other) {
      return are_namesakes(candidate, other);
    };
    if (std::any_of(candidates.begin(), candidates.end(), is_namesake)) {
      candidate.label = path_of(candidate);
    }
  }
}

void refuse_duplicates(std::vector<Candidate>& candidates) {
  for (auto later = candidates.begin(); later != candidates.end(); ++later) {
    if (later->refusal) continue;
    const auto earlier = std::find_if(candidates.begin(), later, [&](const Candidate& other) {
      return !other.refusal && other.stamp.is_same_file(later->stamp);
    });
    if (earlier != later) later->refusal = cause::duplicate{earlier->source};
  }
}

}  // namespace cleat
