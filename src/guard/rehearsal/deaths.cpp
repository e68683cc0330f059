#include "guard/rehearsal/deaths.h"

#include <algorithm>

#include "guard/policy/ordering.h"
#include "guard/rehearsal/alone.h"
#include "guard/rehearsal/order.h"

namespace cleat {

void look_into_death(Rehearsal& rehearsal, const ChildReport& report, const LoadOrder& drivers) {
  const Death& death = *report.death;
  if (ends_the_search(death)) return take_out_dead(report, drivers);
  TriedDriver& victim = *drivers[death.driver];
  if (examine_alone(rehearsal, victim, Grade::dead, false)) return;
  if (!victim.has_had_second_chance) {
    victim.has_had_second_chance = true;
    return;
  }

  const LoadOrder opened(drivers.begin(),
                         drivers.begin() + static_cast<ptrdiff_t>(death.drivers_opened));
  if (opened.size() == 1) return take_out_dead(report, drivers);
  const LoadOrder others = without(opened, victim);
  const ChildReport without_victim = rehearsal.run(others);
  if (without_victim.death) return look_into_death(rehearsal, without_victim, others);
  if (rehearsal.has_stopped() || rehearsal.note_survivors(without_victim, others)) return;
  settle_clash(rehearsal, victim, opened, Grade::dead, death.stage >= Stage::count);
}

void look_for_further_deaths(Rehearsal& rehearsal, LoadOrder later_drivers) {
  while (!later_drivers.empty() && !rehearsal.has_stopped()) {
    if (std::ranges::any_of(later_drivers, &TriedDriver::is_out)) return;
    const ChildReport report = rehearsal.run(later_drivers);
    if (!report.death) return;
    const size_t dead = report.death->driver;
    if (ends_the_search(*report.death)) {
      take_out_dead(report, later_drivers);
    } else {
      examine_alone(rehearsal, *later_drivers[dead], Grade::dead, false);
    }
    later_drivers.erase(later_drivers.begin(),
                        later_drivers.begin() + static_cast<ptrdiff_t>(dead + 1));
  }
}

}  // namespace cleat
