#include "loading/platform_order.h"

#include <algorithm>

#include "loading/query.h"

namespace cleat {
namespace {

struct Listed {
  const Platform* platform;
  const Candidate* candidate;
  std::optional<DeviceCounts> counts;
};

// What the user chose by CLEAT_DRIVERS and OCL_ICD_FILENAMES. Devices only order within a group.
std::pair<size_t, bool> group_of(const Listed& listed) {
  return {listed.candidate->rank, !listed.candidate->listed_first};
}

bool comes_before(const Listed& one, const Listed& other) {
  if (group_of(one) != group_of(other)) return group_of(one) < group_of(other);
  if (one.counts != other.counts) return one.counts > other.counts;
  // Both point into arrays that are in discovery order.
  return std::pair(one.candidate, one.platform) < std::pair(other.candidate, other.platform);
}

}  // namespace

std::vector<const Platform*> order_platforms(const Survey& survey, const Plan& plan,
                                             const std::vector<LoadedDriver>& drivers) {
  std::vector<Listed> all;
  for (size_t index = 0; index < drivers.size(); ++index) {
    const Candidate& candidate = survey.discovery.drivers[plan.verdicts[index].candidate];
    const LoadedDriver& loaded = drivers[index];
    for (size_t at = 0; at < loaded.driver.platforms.size(); ++at) {
      Listed& listed = all.emplace_back(Listed{&loaded.driver.platforms[at], &candidate, {}});
      if (!survey.settings.sort_platforms || candidate.listed_first) {
        listed.counts = DeviceCounts();
      } else if (!loaded.described.empty()) {
        listed.counts = loaded.described[at].counts;
      }
    }
  }
  for (auto& listed : all) {
    const auto is_rival = [&](const Listed& other) {
      return &other != &listed && group_of(other) == group_of(listed);
    };
    // Counting initialises devices, so it is done only where it decides something.
    if (!listed.counts && std::any_of(all.begin(), all.end(), is_rival)) {
      listed.counts = count_devices(*listed.platform);
    }
  }
  std::sort(all.begin(), all.end(), comes_before);
  std::vector<const Platform*> platforms;
  platforms.reserve(all.size());
  for (const auto& listed : all) platforms.push_back(listed.platform);
  return platforms;
}

}  // namespace cleat
