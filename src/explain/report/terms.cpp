#include "explain/report/terms.h"

#include <algorithm>

#include "loader/discovery/devices/selector.h"

namespace cleat {
namespace {

// These characters have a meaning in a term.
std::string as_term(const std::string& name) {
  return replace_all(replace_all(replace_all(name, ":", "?"), ",", "?"), "&", "?");
}

}  // namespace

std::string term_for(const DeviceRow& row, const std::vector<DeviceRow>& rows) {
  const std::string name = as_term(row.device->name);
  const Selector terms = parse_selector(name, 0);
  const auto matches = [&](const DeviceRow& other) {
    return !terms.empty() && term_matches(terms[0], *other.platform, *other.device);
  };
  const bool is_unique = matches(row) && std::ranges::count_if(rows, matches) == 1;
  return is_unique ? name : std::to_string(row.device->choice.index.value_or(0));
}

std::string term_for(const DriverReport& driver, const std::vector<DeviceRow>& rows) {
  const auto is_other = [&](const DeviceRow& row) {
    return row.driver != &driver && row.device->choice.index;
  };
  if (driver.result.platforms.empty() || std::ranges::none_of(rows, is_other)) return {};
  const PlatformInfo& platform = driver.result.platforms.front();
  Strings names = {platform.name};
  if (!platform.devices.empty()) names.push_back(platform.devices.front().name);
  for (const auto& name : names) {
    const Selector terms = parse_selector(as_term(name), 0);
    const auto is_matched_rightly = [&](const DeviceRow& row) {
      return term_matches(terms[0], *row.platform, *row.device) == (row.driver == &driver);
    };
    if (terms.size() == 1 && !name.starts_with('-') &&
        std::ranges::all_of(rows, is_matched_rightly)) {
      return as_term(name);
    }
  }
  return {};
}

}  // namespace cleat
