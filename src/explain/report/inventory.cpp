#include "explain/report/inventory.h"

#include "base/archive.h"
#include "base/release.h"

namespace cleat {
namespace {

struct InventoryEntry {
  void fields(auto& each) {
    Candidate& candidate = driver.candidate;
    each(candidate.name, candidate.label, candidate.library, candidate.listed_first, candidate.rank,
         candidate.usual_entry, driver.is_in_choice, driver.result.failure, driver.result.platforms,
         standings);
  }

  DriverReport driver{};
  std::vector<Standing> standings{};  // of its devices; DeviceInfo does not encode them
};

}  // namespace

std::string encode_inventory(const Survey& survey) {
  std::vector<InventoryEntry> entries;
  const Account account = guard::account_of(survey);
  for (size_t at = 0; at < survey.drivers.size(); ++at) {
    entries.push_back({report_on(survey.drivers[at], account.drivers[at], ReportKind::full)});
    for (const auto& platform : entries.back().driver.result.platforms) {
      for (const auto& device : platform.devices) {
        entries.back().standings.push_back(device.standing);
      }
    }
  }
  return encode(release_tag(), entries);
}

std::optional<std::vector<DriverReport>> decode_inventory(std::string_view bytes) {
  std::string tag;
  std::vector<InventoryEntry> entries;
  if (!decode(bytes, tag, entries) || tag != release_tag()) return std::nullopt;
  std::vector<DriverReport> drivers;
  for (auto& entry : entries) {
    size_t next = 0;
    for (auto& platform : entry.driver.result.platforms) {
      for (auto& device : platform.devices) device.standing = entry.standings.at(next++);
    }
    drivers.push_back(std::move(entry.driver));
  }
  return drivers;
}

}  // namespace cleat
