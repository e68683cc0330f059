#include "loader/discovery/devices/choice.h"

#include <algorithm>
#include <map>

namespace cleat {
namespace {

struct ListedDevice {
  const ListedPlatform* platform = nullptr;
  DeviceInfo* info = nullptr;
};

using DeviceList = std::vector<ListedDevice>;

DeviceList remaining_devices(const PlatformOrder& order) {
  DeviceList devices;
  for (const auto& platform : order) {
    for (auto& device : platform.info->devices) {
      if (!device.choice.removal) devices.push_back({&platform, &device});
    }
  }
  // Within a platform, by their places. `order` is one array.
  std::ranges::stable_sort(devices, [](const ListedDevice& one, const ListedDevice& other) {
    return one.platform != other.platform ? one.platform < other.platform
                                          : one.info->choice.place < other.info->choice.place;
  });
  return devices;
}

// Platforms go by the first place of their devices. One that has lost them all goes.
void regroup(PlatformOrder& order, bool keep_empty) {
  const auto first_place = [](const ListedPlatform& platform) {
    size_t first = SIZE_MAX;
    for (const auto& device : platform.info->devices) {
      if (!device.choice.removal) first = std::min(first, device.choice.place);
    }
    return first;
  };
  std::erase_if(order, [&](const ListedPlatform& platform) {
    const auto& devices = platform.info->devices;
    return devices.empty() ? !keep_empty : offered_devices(*platform.info) == 0;
  });
  std::ranges::stable_sort(order, [&](const ListedPlatform& one, const ListedPlatform& other) {
    return first_place(one) < first_place(other);
  });
}

// Two devices of one platform are never marked, even with one address: a GPU's tiles share theirs,
// and AMD's addresses have no PCI domain.
void mark_duplicates(const DeviceList& devices) {
  std::map<std::string, const ListedPlatform*> first_seen_in;
  for (const auto& device : devices) {
    bool known = false;
    for (const auto* mark : {&device.info->identity.uuid, &device.info->identity.pci_address}) {
      if (mark->empty()) continue;
      known |= first_seen_in.emplace(*mark, device.platform).first->second != device.platform;
    }
    device.info->choice.is_duplicate = known;
  }
}

const Rule* rule_for(const Rules& rules, Rule::Action action, const ListedDevice& device) {
  return first_rule(rules, action, device.platform->driver->library, *device.platform->info,
                    device.info);
}

void apply_fallback_rules(const Rules& rules, const DeviceList& devices) {
  std::map<size_t, const Rule*> fallbacks;  // by driver
  for (const auto& device : devices) {
    if (const Rule* rule = rule_for(rules, Rule::Action::fallback, device)) {
      fallbacks.emplace(device.platform->owner, rule);
    }
  }
  const auto serves = [&](const ListedDevice& device) {
    return !fallbacks.contains(device.platform->owner) && !device.info->fault;
  };
  if (std::none_of(devices.begin(), devices.end(), serves)) return;
  for (const auto& device : devices) {
    const auto found = fallbacks.find(device.platform->owner);
    if (found != fallbacks.end()) device.info->choice.removal = outcome_of(*found->second);
  }
}

// Resets each device's choice, but keeps it marked as a duplicate.
PlatformOrder after_device_rules(PlatformOrder order, const Rules& rules) {
  std::erase_if(order, [&](const ListedPlatform& platform) {
    return platform.info->devices.empty() &&
           first_rule(rules, Rule::Action::hide, platform.driver->library, *platform.info,
                      nullptr) != nullptr;
  });
  for (const auto& platform : order) {
    for (auto& info : platform.info->devices) {
      const ListedDevice device{&platform, &info};
      DeviceChoice& choice = info.choice;
      choice.removal = {};
      choice.place = rules.size();
      if (const Rule* rule = rule_for(rules, Rule::Action::hide, device)) {
        choice.removal = outcome_of(*rule);
      } else if (info.standing == Standing::withheld) {
        choice.removal = info.fault;
      } else if (info.standing == Standing::listed_last) {
        choice.place = rules.size() + 1;
      } else if (const Rule* preference = rule_for(rules, Rule::Action::prefer, device)) {
        choice.place = static_cast<size_t>(preference - rules.data());
      }
    }
  }
  apply_fallback_rules(rules, remaining_devices(order));
  regroup(order, true);
  return order;
}

DeviceList matches_of(const Term& term, DeviceList devices) {
  std::erase_if(devices, [&](const ListedDevice& device) {
    return !term_matches(term, *device.platform->info, *device.info);
  });
  if (!term.which || devices.empty()) return devices;
  const uint64_t which = term.wraps ? *term.which % devices.size() : *term.which;
  return which < devices.size() ? DeviceList{devices[static_cast<size_t>(which)]} : DeviceList();
}

void remove_matches(const Term& term, const DeviceList& devices) {
  for (const auto& device : matches_of(term, devices)) {
    Finding& removal = device.info->choice.removal;
    if (!removal) removal = cause::removed_by_term{term.text};
  }
}

// A number, as in gpu:1, counts among all the devices. An MPI rank, as in gpu:rank, counts among
// those that the removals leave, so that no rank gets a removed one. Such a term `wraps`.
// Duplicates too are sought among what the other terms leave.
DeviceList after_removals(const DeviceList& devices, const Selector& selector) {
  DeviceList left = devices;
  const auto remove_by = [&](auto is_due) {
    for (const auto& term : selector) {
      if (term.removes && is_due(term)) remove_matches(term, term.wraps ? left : devices);
    }
    std::erase_if(left, [](const ListedDevice& one) { return bool{one.info->choice.removal}; });
  };
  const auto is_on_duplicates = [](const Term& term) {
    return term.kind == Term::Kind::type && term.value == "duplicate";
  };
  remove_by([&](const Term& term) { return !term.wraps && !is_on_duplicates(term); });
  mark_duplicates(left);
  remove_by([&](const Term& term) { return !term.wraps && is_on_duplicates(term); });
  remove_by([](const Term& term) { return term.wraps; });
  return left;
}

bool apply_selector(const DeviceList& devices, const Selector& selector) {
  const DeviceList left = after_removals(devices, selector);
  if (std::ranges::all_of(selector, &Term::removes)) return true;
  for (const auto& device : left) {
    device.info->choice.removal =
        cause::not_chosen{missed_condition(selector, *device.platform->info, *device.info)};
  }
  size_t next_place = 0;
  bool every_term_matches = true;
  for (const auto& term : selector) {
    if (term.removes) continue;
    const DeviceList matches = matches_of(term, term.wraps ? left : devices);
    every_term_matches = every_term_matches && !matches.empty();
    for (const auto& device : matches) {
      DeviceChoice& choice = device.info->choice;
      if (choice.removal.cause != Cause::not_chosen) continue;
      choice.removal = {};
      choice.place = next_place++;
    }
  }
  return every_term_matches;
}

// An adopted driver must not move the index of any device.
int tier_of(const ListedPlatform& platform) {
  if (platform.is_empty()) return 2;
  return is_unregistered(*platform.driver) ? 1 : 0;
}

bool skips_sorted_empty_platforms(const Candidate& driver, const Settings& settings) {
  return settings.skip_empty != SkipEmpty::never && !settings.strict &&
         is_sorted_by_devices(driver, settings);
}

}  // namespace

void add_platforms(PlatformOrder& order, const Candidate& driver, size_t owner,
                   std::vector<PlatformInfo>& platforms) {
  for (size_t at = 0; at < platforms.size(); ++at) {
    order.push_back({&driver, owner, at, platforms[at].counts, &platforms[at]});
  }
}

// CLEAT_DRIVERS orders first. Within each of its patterns, the drivers of OCL_ICD_FILENAMES lead.
size_t sort_group(const Candidate& driver, const Settings& settings) {
  return 2 * driver.rank + (driver.listed_first && !settings.sort_listed_drivers ? 0 : 1);
}

bool is_sorted_by_devices(const Candidate& driver, const Settings& settings) {
  return settings.sort_platforms && (!driver.listed_first || settings.sort_listed_drivers);
}

void sort_platforms(PlatformOrder& order, const Settings& settings) {
  std::ranges::stable_sort(order, [&](const ListedPlatform& one, const ListedPlatform& other) {
    const size_t group = sort_group(*one.driver, settings);
    const size_t other_group = sort_group(*other.driver, settings);
    if (group != other_group) return group < other_group;
    if (is_sorted_by_devices(*one.driver, settings)) {
      if (tier_of(one) != tier_of(other)) return tier_of(one) < tier_of(other);
      if (one.counts != other.counts) return one.counts > other.counts;
    }
    return one.driver < other.driver;  // in an array that is in the order found
  });
}

void leave_out_empty_platforms(PlatformOrder& order, const Settings& settings) {
  if (std::ranges::none_of(order, &ListedPlatform::has_device)) return;
  if (settings.skip_empty == SkipEmpty::everywhere) {
    std::erase_if(order, [](const ListedPlatform& platform) { return platform.is_empty(); });
  }
  while (order.back().is_empty() && skips_sorted_empty_platforms(*order.back().driver, settings)) {
    order.pop_back();
  }
}

bool may_list_empty_platform(const Candidate& driver, const Inputs& inputs) {
  const Settings& settings = inputs.settings;
  if (settings.skip_empty == SkipEmpty::everywhere || !inputs.selector.empty()) return false;
  const auto comes_later = [&](const Candidate& other) {
    return !other.refusal && sort_group(other, settings) > sort_group(driver, settings);
  };
  return !skips_sorted_empty_platforms(driver, settings) ||
         std::ranges::any_of(inputs.discovery.drivers, comes_later);
}

bool chooses_devices(const Inputs& inputs) {
  return !inputs.selector.empty() ||
         std::any_of(inputs.rules.begin(), inputs.rules.end(),
                     [](const Rule& rule) { return !rule.judges_drivers(); });
}

bool needs_identity(const Inputs& inputs) {
  return terms_need_identity(inputs.selector) || rules_need_identity(inputs.rules);
}

bool choose_devices(PlatformOrder& order, const Inputs& inputs, const Selector& selector) {
  sort_platforms(order, inputs.settings);
  Strings names;
  for (const auto& platform : order) {
    for (auto& device : platform.info->devices) {
      device.choice = {};
      if (!selector.empty()) names.push_back(device.name);
    }
  }
  // A rule on duplicates goes by what the other rules leave, and by their order.
  if (rules_need_identity(inputs.rules)) {
    const PlatformOrder by_other_rules = after_device_rules(order, inputs.rules);
    mark_duplicates(remaining_devices(by_other_rules));
  }
  order = after_device_rules(std::move(order), inputs.rules);

  const DeviceList devices = remaining_devices(order);
  mark_duplicates(devices);
  for (size_t index = 0; index < devices.size(); ++index) {
    devices[index].info->choice.place = index;
    devices[index].info->choice.index = index;
  }
  if (selector.empty()) return true;
  const bool every_term_matches = apply_selector(devices, with_whole_names(selector, names));
  regroup(order, false);
  return every_term_matches;
}

void choose_by_terms(std::vector<PlatformInfo>& platforms, const Selector& selector) {
  const Candidate any;
  Inputs no_rules;
  no_rules.settings.sort_platforms = false;
  PlatformOrder order;
  add_platforms(order, any, 0, platforms);
  choose_devices(order, no_rules, selector);
}

}  // namespace cleat
