#include "loader/loading/matches.h"

#include <algorithm>

namespace cleat {
namespace {

// In the order in which the program lists them.
std::vector<OfferedDevice> devices_on_offer(const OfferedPlatform& platform) {
  std::vector<OfferedDevice> devices;
  for (size_t at = 0; at < platform.info.devices.size(); ++at) {
    const DeviceInfo& device = platform.info.devices[at];
    if (!device.choice.removal) {
      devices.push_back({platform.driver, platform.first_number + at, device});
    }
  }
  std::ranges::stable_sort(devices, {},
                           [](const OfferedDevice& one) { return one.info.choice.place; });
  return devices;
}

// A device's whole name is no mistake, whatever it looks like.
bool has_mistake(const Selector& terms, const std::vector<OfferedDevice>& devices) {
  Strings names;
  for (const auto& device : devices) names.push_back(device.info.name);
  return std::ranges::count(with_whole_names(terms, names), Term::Kind::mistake, &Term::kind) != 0;
}

}  // namespace

OfferedPlatform offered_platform(size_t driver, const std::vector<PlatformInfo>& platforms,
                                 size_t number) {
  size_t first_number = 0;
  for (size_t at = 0; at < number; ++at) first_number += platforms[at].devices.size();
  return {driver, first_number, platforms[number]};
}

Selector parse_terms(std::string_view terms, const Inputs& inputs) {
  return parse_selector(terms, local_rank_in(inputs.settings.environment));
}

Matches match_terms(const std::vector<OfferedPlatform>& offer, const Selector& terms) {
  // The same devices twice, in one order: by platform for the terms, and each with its number.
  std::vector<PlatformInfo> platforms;
  std::vector<OfferedDevice> devices;
  for (const auto& offered : offer) {
    PlatformInfo& platform = platforms.emplace_back(offered.info);
    platform.devices.clear();
    for (auto& device : devices_on_offer(offered)) {
      platform.devices.push_back(device.info);
      devices.push_back(std::move(device));
    }
  }
  if (has_mistake(terms, devices)) return {.has_mistake = true};

  choose_by_terms(platforms, terms);
  Matches matches;
  size_t at = 0;
  for (const auto& platform : platforms) {
    for (const auto& device : platform.devices) {
      OfferedDevice& offered = devices[at++];
      offered.info.choice = device.choice;
      if (device.choice.removal) {
        matches.others.push_back({device.name, missed_condition(terms, platform, device)});
      } else {
        matches.devices.push_back(std::move(offered));
      }
    }
  }
  std::ranges::stable_sort(matches.devices, {},
                           [](const OfferedDevice& one) { return one.info.choice.place; });
  return matches;
}

}  // namespace cleat
