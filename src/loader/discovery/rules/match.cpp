// Which rule applies to a driver, a platform or a device.
//
// For each action the first rule that matches decides, except that nobody else's `allow` stops the
// user's own `deny`. A rule that names only the library can be applied before the driver is loaded,
// and any other needs the driver's answers. So `deny library=libacme*` keeps acme's code out of the
// process, while `deny device=Acme*` needs its list of devices first.
#include <algorithm>

#include "loader/discovery/devices/selector.h"
#include "loader/discovery/rules/rules.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

using Comparison = Condition::Comparison;
using Field = Condition::Field;

// The first digits and the dotted number that they begin, as in "3.1+debian" or "OpenCL 1.2
// v1.r32p1".
std::vector<uint64_t> version_numbers(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  text.remove_prefix(std::min(text.find_first_of(digits), text.size()));
  std::vector<uint64_t> numbers;
  for (const auto& part : split(text.substr(0, text.find_first_not_of(".0123456789")), '.')) {
    const auto number = parse_number(part);
    if (!number) break;
    numbers.push_back(*number);
  }
  return numbers;
}

template <class Value>
bool compares_as(Comparison comparison, const Value& actual, const Value& bound) {
  switch (comparison) {
    case Comparison::less:
      return actual < bound;
    case Comparison::at_most:
      return actual <= bound;
    case Comparison::greater:
      return actual > bound;
    case Comparison::at_least:
      return actual >= bound;
    default:
      return actual == bound;
  }
}

// Compares as many parts as the rule gives, so that 535 stands for every 535.x.
bool version_meets(std::string_view version, const Condition& condition) {
  auto actual = version_numbers(version);
  if (actual.empty()) return false;
  const auto bound = version_numbers(condition.value);
  actual.resize(bound.size());
  return compares_as(condition.comparison, actual, bound);
}

bool library_meets(const std::string& library, const Condition& condition) {
  return path_matches(condition.value,
                      is_bare_name(condition.value) ? file_name(library) : library);
}

bool program_meets(const std::string& path, const Condition& condition,
                   os::Confinement confinement) {
  const std::string& glob = condition.value;
  const std::string_view text = is_bare_name(glob) ? file_name(path) : path;
  return path_matches(glob, text) || path_matches(glob + ".exe", text) ||
         (os::is_absolute(glob) && os::lead_to_one_place(glob, path, confinement));
}

bool meets(const Condition& condition, const std::string& library, const PlatformInfo& platform,
           const DeviceInfo* device) {
  const auto matches = [&](const std::string& text) { return glob_matches(condition.value, text); };
  switch (condition.field) {
    case Field::library:
      return library_meets(library, condition);
    case Field::platform:
      return matches(platform.name);
    case Field::vendor:
      return matches(platform.vendor) || (device != nullptr && matches(device->vendor));
    case Field::device:
      return device != nullptr && matches(device->name);
    case Field::type:
      return device != nullptr && is_of_type(*device, condition.value);
    case Field::version:
      return device != nullptr && version_meets(device->driver_version, condition);
    case Field::name:
      return device != nullptr && device->name == condition.value;
    case Field::uuid:
      return device != nullptr && has_uuid(*device, condition.value);
    case Field::pci:
      return device != nullptr && device->identity.pci_address.starts_with(condition.value);
    case Field::program:
      return false;  // rules_for_program() has settled it
    default:
      return device != nullptr && meets_requirement(condition, *device);
  }
}

Finding first_outcome(const Rules& rules, Rule::Action action, const std::string& library,
                      const std::vector<PlatformInfo>& platforms) {
  const auto judge = [&](const PlatformInfo& platform, const DeviceInfo* device) {
    const Rule* rule = first_rule(rules, action, library, platform, device);
    return rule != nullptr ? outcome_of(*rule) : Finding();
  };
  // An empty platform beside one with allowed devices must not cost the user those devices.
  const bool has_devices = device_count(platforms) != 0;
  for (const auto& platform : platforms) {
    if (auto outcome = has_devices ? Finding() : judge(platform, nullptr)) return outcome;
    for (const auto& device : platform.devices) {
      if (auto outcome = judge(platform, &device)) return outcome;
    }
  }
  return {};
}

// `allow` and `deny` are one list. Each other action has a list of its own.
bool is_judged_with(const Rule& rule, Rule::Action action) {
  return action == Rule::Action::deny ? rule.judges_drivers() : rule.action == action;
}

bool may_match(const Rule& rule, const std::string& library) {
  return std::ranges::all_of(rule.conditions, [&](const Condition& condition) {
    return condition.field != Field::library || library_meets(library, condition);
  });
}

bool tests_only_library(const Rule& rule) {
  return std::ranges::all_of(rule.conditions, [](const Condition& condition) {
    return condition.field == Field::library;
  });
}

// The user's rules are a list of their own, so an `allow` ends only the list that it is in.
template <class Matches>
const Rule* deciding_rule(const Rules& rules, Rule::Action action, Matches matches) {
  const Rule* allowing = nullptr;
  for (const auto& rule : rules) {
    if (!is_judged_with(rule, action) ||
        (allowing != nullptr && allowing->is_users == rule.is_users) || !matches(rule)) {
      continue;
    }
    if (rule.action != Rule::Action::allow) return &rule;
    allowing = &rule;
  }
  return allowing;
}

// Nothing where an earlier `allow` may match, since only the devices can show whether it does.
Finding outcome_by_name(const Rules& rules, Rule::Action action, const std::string& library) {
  const Rule* rule = deciding_rule(rules, action, [&](const Rule& one) {
    return may_match(one, library) &&
           (one.action == Rule::Action::allow || tests_only_library(one));
  });
  return rule != nullptr ? outcome_of(*rule) : Finding();
}

}  // namespace

bool meets_requirement(const Condition& condition, const DeviceInfo& device) {
  if (condition.field == Field::opencl) return version_meets(device.version, condition);
  if (condition.field == Field::memory) {
    return compares_as(condition.comparison, device.memory,
                       parse_size(condition.value).value_or(0));
  }
  return contains(split(lower(device.extensions), ' '), lower(condition.value)) ==
         (condition.field == Field::has);
}

Finding outcome_of(const Rule& rule) {
  switch (rule.action) {
    case Rule::Action::deny:
      return cause::denied{.reason = rule.reason, .place = rule.place};
    case Rule::Action::hide:
      return cause::hidden{.reason = rule.reason, .place = rule.place};
    case Rule::Action::fallback:
      return cause::spare_fallback{.reason = rule.reason, .place = rule.place};
    default:
      return {};
  }
}

const Rule* first_rule(const Rules& rules, Rule::Action action, const std::string& library,
                       const PlatformInfo& platform, const DeviceInfo* device) {
  const auto holds = [&](const Condition& one) { return meets(one, library, platform, device); };
  return deciding_rule(
      rules, action, [&](const Rule& rule) { return std::ranges::all_of(rule.conditions, holds); });
}

Rules rules_for_program(Rules rules, const Strings& paths, os::Confinement confinement) {
  const auto is_on_program = [](const Condition& one) { return one.field == Field::program; };
  const auto fails = [&](const Condition& one) {
    const auto is_named = [&](const std::string& path) {
      return program_meets(path, one, confinement);
    };
    return is_on_program(one) && std::ranges::none_of(paths, is_named);
  };
  std::erase_if(rules,
                [&](const Rule& rule) { return std::ranges::any_of(rule.conditions, fails); });
  for (auto& rule : rules) std::erase_if(rule.conditions, is_on_program);
  return rules;
}

bool rules_name_programs(const Rules& rules) {
  return std::ranges::any_of(rules, [](const Rule& rule) {
    return std::ranges::count(rule.conditions, Field::program, &Condition::field) != 0;
  });
}

std::string program_key(const std::string& value_or_path) {
  const std::string name = lower(file_name(value_or_path));
  if (name.find_first_of("*?") != std::string::npos) return {};
  return name.substr(0, name.find('.'));  // since program_meets() lets .exe be left out
}

Rules rules_on_drivers(Rules rules) {
  std::erase_if(rules, [](const Rule& rule) { return !rule.judges_drivers(); });
  return rules;
}

const Rule* possible_fallback(const Rules& rules, const std::string& library) {
  return deciding_rule(rules, Rule::Action::fallback,
                       [&](const Rule& rule) { return may_match(rule, library); });
}

bool rules_need_identity(const Rules& rules) {
  for (const auto& rule : rules) {
    for (const auto& condition : rule.conditions) {
      if (condition.field == Field::uuid || condition.field == Field::pci) return true;
      if (condition.field == Field::type && type_needs_identity(condition.value)) return true;
    }
  }
  return false;
}

bool rules_ask_drivers(const Rules& rules) {
  return !std::ranges::all_of(rules, tests_only_library);
}

Finding denial_by_name(const Rules& rules, const std::string& library) {
  return outcome_by_name(rules, Rule::Action::deny, library);
}

Finding denial(const Rules& rules, const std::string& library,
               const std::vector<PlatformInfo>& platforms) {
  return first_outcome(rules, Rule::Action::deny, library, platforms);
}

Finding fallback_for(const Rules& rules, const std::string& library,
                     const std::vector<PlatformInfo>& platforms) {
  if (auto by_name = outcome_by_name(rules, Rule::Action::fallback, library)) return by_name;
  return first_outcome(rules, Rule::Action::fallback, library, platforms);
}

}  // namespace cleat
