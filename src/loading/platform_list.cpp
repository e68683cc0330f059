#include "loading/platform_list.h"

#include <algorithm>

#include "driver/query.h"
#include "os/exceptions.h"

namespace cleat {
namespace {

struct Listed {
  const Platform* platform;
  const Candidate* candidate;
  Driver* driver;
  std::pair<size_t, bool> group;  // what the user chose. Devices only order within a group.
  std::optional<DeviceCounts> counts;
};

bool comes_before(const Listed& one, const Listed& other) {
  if (one.group != other.group) return one.group < other.group;
  if (one.counts != other.counts) return one.counts > other.counts;
  // Both point into arrays that are in discovery order.
  return std::pair(one.candidate, one.platform) < std::pair(other.candidate, other.platform);
}

}  // namespace

std::vector<const Platform*> order_platforms(const Inputs& inputs, const Plan& plan,
                                             std::vector<LoadedDriver>& drivers) {
  std::vector<Listed> all;
  for (size_t index = 0; index < drivers.size(); ++index) {
    const Candidate& candidate = inputs.discovery.drivers[plan.drivers[index].candidate];
    LoadedDriver& loaded = drivers[index];
    const bool stays_first = candidate.listed_first && !inputs.settings.sort_listed_drivers;
    for (size_t at = 0; at < loaded.driver.platforms.size(); ++at) {
      Listed& listed = all.emplace_back(Listed{&loaded.driver.platforms[at],
                                               &candidate,
                                               &loaded.driver,
                                               {candidate.rank, !stays_first},
                                               {}});
      if (!inputs.settings.sort_platforms || stays_first) {
        listed.counts = DeviceCounts();
      } else if (!loaded.described.empty()) {
        listed.counts = loaded.described[at].counts;
      }
    }
  }
  for (auto& listed : all) {
    const auto is_rival = [&](const Listed& other) {
      return &other != &listed && other.group == listed.group;
    };
    // Counting initialises devices, so it is done only where it decides something.
    if (listed.counts || std::none_of(all.begin(), all.end(), is_rival)) continue;
    if (!os::survives([&] { listed.counts = count_devices(*listed.platform); })) {
      listed.driver->failure = {Cause::threw, {}};
    }
  }
  std::erase_if(all, [](const Listed& listed) { return bool{listed.driver->failure}; });
  std::sort(all.begin(), all.end(), comes_before);
  std::vector<const Platform*> platforms;
  platforms.reserve(all.size());
  for (const auto& listed : all) platforms.push_back(listed.platform);
  return platforms;
}

}  // namespace cleat
