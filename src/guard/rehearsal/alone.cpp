#include "guard/rehearsal/alone.h"

#include "guard/policy/ordering.h"
#include "loader/linker/diagnosis.h"

namespace cleat {
namespace {

// True if it has gained some, with which it has yet to be graded.
bool try_preloads(Rehearsal& rehearsal, TriedDriver& driver) {
  if (driver.has_sought_preloads) return false;
  driver.has_sought_preloads = true;
  const SignNeeded sign =
      sign_needed({.alone = *driver.alone,
                   .lacks_hardware = driver.lacks_hardware && !driver.misses_library,
                   .is_dlopen_wrapped = rehearsal.inputs.host.dlopen_wrapped,
                   .is_thorough = rehearsal.is_thorough,
                   .is_strict = rehearsal.inputs.settings.strict});
  FoundPreloads found = rehearsal.preloads.find(rehearsal_request(driver.candidate, driver.entry),
                                                *driver.alone, sign);
  if (found.note) driver.entry.result.notes.push_back(std::move(found.note));
  if (found.preloads.empty()) return false;
  driver.entry.preloads = std::move(found.preloads);
  driver.alone.reset();
  return true;
}

bool examine_death_alone(Rehearsal& rehearsal, TriedDriver& driver, const ChildReport& report) {
  if (!ends_the_search(*report.death)) {
    if (try_preloads(rehearsal, driver)) return true;
    // Its files may show why it died, which the report can then say.
    if (auto cause =
            predict_load_failure(driver.library(), rehearsal.linker, os::Confinement::none)) {
      driver.entry.result.notes.push_back(std::move(cause));
    }
  }
  take_out_dead(report, {&driver});
  return true;
}

}  // namespace

bool examine_alone(Rehearsal& rehearsal, TriedDriver& driver, Grade beside_others,
                   bool counts_as_alone) {
  if (driver.alone) return false;
  if (!needs_child_alone(beside_others, counts_as_alone)) {
    driver.alone = beside_others;
    return try_preloads(rehearsal, driver);
  }
  const ChildReport report = rehearsal.run({&driver});
  driver.alone = score_of(report, 0).grade;
  if (report.death) return examine_death_alone(rehearsal, driver, report);
  return rehearsal.note_survivors(report, {&driver}) || try_preloads(rehearsal, driver);
}

}  // namespace cleat
