#include "guard/policy/ordering.h"

#include <algorithm>

#include "loader/discovery/discovery.h"

namespace cleat {
namespace {

enum class Worth : uint8_t { no_device, some_device, gpu };

Worth worth_of(const DriverResult& driver) {
  if (has_gpu(driver.platforms)) return Worth::gpu;
  return device_count(driver.platforms) > 0 ? Worth::some_device : Worth::no_device;
}

}  // namespace

bool ends_the_search(const Death& death) {
  return death.is_hang() || death.kind == Death::Kind::lost;
}

bool seems_to_lack_hardware(const ChildReport& report, size_t place, bool is_thorough) {
  if (is_thorough || !answered_without_device(report.drivers[place].result)) return false;
  // If no driver has a device, the user has nothing to lose by a closer look.
  return std::ranges::any_of(
      report.drivers, [](const DriverRun& run) { return device_count(run.result.platforms) != 0; });
}

bool was_as_good_as_alone(const ChildReport& report, size_t place) {
  // The first driver is asked for its platforms before any other is opened.
  return report.drivers.size() == 1 || (place == 0 && report.drivers[0].result.platforms.empty());
}

bool needs_child_alone(Grade beside_others, bool counts_as_alone) {
  // A death is always looked at twice, since something else may have killed the child.
  if (beside_others == Grade::dead) return true;
  return beside_others != Grade::has_device && !counts_as_alone;
}

std::vector<Remedy> remedies_for(const Clash& clash) {
  std::vector<Remedy> remedies;
  if (!clash.is_strict && !clash.has_been_moved) {
    if (!clash.is_first) remedies.push_back(Remedy::load_first);
    // This comes second, since listing is when a driver may make its libraries global.
    if (clash.failed_in_listing) remedies.push_back(Remedy::list_first);
  }
  // An error or an empty list costs nobody a driver: the device may merely have been busy.
  if (clash.victim == Grade::dead) remedies.push_back(Remedy::drop_one);
  return remedies;
}

bool is_kept_over(const Rival& one, const Rival& other) {
  if (worth_of(one.alone) != worth_of(other.alone)) {
    return worth_of(one.alone) > worth_of(other.alone);
  }
  return one.number < other.number;
}

Finding fault_of_loser(const Rival& loser, const Rival& kept) {
  // Two installations of one driver are common, and no cause for a warning.
  if (are_namesakes(kept.candidate, loser.candidate)) {
    return cause::superseded{kept.candidate.label};
  }
  return cause::clash{kept.candidate.label};
}

bool is_to_be_loaded_last(const DriverRun& run, bool has_been_moved, bool is_strict) {
  return run.makes_global && !has_been_moved && !is_strict;
}

}  // namespace cleat
