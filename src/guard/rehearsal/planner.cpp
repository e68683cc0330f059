#include "guard/rehearsal/planner.h"

#include <algorithm>

#include "guard/policy/ordering.h"
#include "guard/rehearsal/adoption.h"
#include "guard/rehearsal/alone.h"
#include "guard/rehearsal/deaths.h"
#include "guard/rehearsal/order.h"
#include "guard/rehearsal/shared_names.h"

namespace cleat {
namespace {

// For a driver that has survived the child. True if the rehearsal has changed.
bool improve_driver(Rehearsal& rehearsal, const ChildReport& report, const LoadOrder& order,
                    size_t place) {
  TriedDriver& driver = *order[place];
  const DriverResult& result = report.drivers[place].result;
  if (std::ranges::count(result.notes, Cause::could_not_open, &Finding::cause) != 0) {
    driver.misses_library = true;
  }
  if (!driver.alone) {
    driver.lacks_hardware = seems_to_lack_hardware(report, place, rehearsal.is_thorough) &&
                            !got_earlier_drivers_files(report, order, place, rehearsal.linker);
  }
  const bool counts_as_alone = driver.lacks_hardware || was_as_good_as_alone(report, place);
  if (examine_alone(rehearsal, driver, score_of(report, place).grade, counts_as_alone)) return true;

  driver.together = grade_in(report, order, place);  // a child of its own has changed that
  if (order.size() == 1 || driver.together >= *driver.alone) return false;
  return settle_clash(rehearsal, driver, order, driver.together, !result.platforms.empty());
}

// For a child in which none died. True if the rehearsal has changed.
bool improve(Rehearsal& rehearsal, const ChildReport& report, const LoadOrder& order) {
  if (rehearsal.note_survivors(report, order)) return true;
  for (size_t place = 0; place < order.size(); ++place) {
    if (improve_driver(rehearsal, report, order, place)) return true;
  }
  return move_global_driver_last(rehearsal, report);
}

void recover_from_death(Rehearsal& rehearsal, const ChildReport& report, const LoadOrder& order) {
  look_into_death(rehearsal, report, order);
  const auto dead = order.begin() + static_cast<ptrdiff_t>(report.death->driver);
  if ((*dead)->is_out) look_for_further_deaths(rehearsal, {dead + 1, order.end()});
}

void find_order(Rehearsal& rehearsal) {
  while (!rehearsal.order.empty() && !rehearsal.has_stopped()) {
    const LoadOrder order = rehearsal.order;
    const ChildReport report = rehearsal.run(order);
    if (rehearsal.has_stopped()) return;
    if (report.death) {
      recover_from_death(rehearsal, report, order);
    } else if (!improve(rehearsal, report, order) && !rehearsal.has_stopped()) {
      for (size_t place = 0; place < order.size(); ++place) {
        record(*order[place], report.drivers[place]);
      }
      return;
    }
    std::erase_if(rehearsal.order, [](const TriedDriver* driver) { return driver->is_out; });
  }
}

}  // namespace

Plan rehearse(ChildRunner& runner, const Inputs& inputs, bool thorough) {
  Plan plan(inputs.discovery.drivers.size());
  // On the heap, for a thread with a small stack.
  const auto rehearsal = std::make_unique<Rehearsal>(runner, inputs, plan, thorough);
  find_order(*rehearsal);

  // Those that are out come last, since a trial may yet let any of them be loaded.
  for (auto& entry : plan) entry.position = rehearsal->order.size();
  std::vector<size_t> loadable;
  for (const TriedDriver* driver : rehearsal->order) {
    driver->entry.position = loadable.size();
    loadable.push_back(driver->number);
  }
  if (!runner.has_stopped()) rehearse_adoptable(runner, inputs, plan, std::move(loadable));
  return plan;
}

}  // namespace cleat
