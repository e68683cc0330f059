#include "guard/rehearsal/rehearsal.h"

#include "base/archive.h"
#include "guard/policy/by_plan.h"
#include "guard/rehearsal/shared_names.h"
#include "loader/loading/decisions.h"

namespace cleat {

LoadOrder without(LoadOrder order, const TriedDriver& driver) {
  std::erase(order, &driver);
  return order;
}

LoadRequest rehearsal_request(const Candidate& driver, const PlanEntry& entry) {
  LoadRequest request = plain_request(driver);
  request.preloads = entry.preloads;
  request.lists_at_once = entry.lists_at_once;
  return request;
}

Rehearsal::Rehearsal(ChildRunner& children, const Inputs& found, Plan& plan, bool thorough)
    : runner(children), inputs(found), is_thorough(thorough) {
  for (size_t at = 0; at < plan.size(); ++at) {
    const Candidate& driver = inputs.discovery.drivers[at];
    if (is_unregistered(driver) || refusal_of(driver, inputs.rules)) continue;
    drivers_.push_back(
        {at, driver, plan[at], read_binary(driver.library, Detail::linking)->soname});
  }
  for (auto& driver : drivers_) order.push_back(&driver);
}

ChildReport Rehearsal::run(const LoadOrder& drivers) {
  std::vector<LoadRequest> requests;
  for (const TriedDriver* driver : drivers) {
    requests.push_back(rehearsal_request(driver->candidate, driver->entry));
  }
  // The child that shows a remedy to work is often just what the search would run next.
  const std::string encoded = encode(requests);
  if (encoded == latest_requests_ && !latest_report_.death) return latest_report_;
  latest_requests_ = encoded;
  latest_report_ = runner.run(requests, {.is_rehearsal = true});
  for (size_t place = 0; place < drivers.size(); ++place) {
    for (const auto& library : latest_report_.drivers[place].libraries) {
      add_once(drivers[place]->libraries, library);
    }
  }
  return latest_report_;
}

bool Rehearsal::note_survivors(const ChildReport& report, const LoadOrder& drivers) const {
  bool has_taken_out = false;
  for (size_t place = 0; place < drivers.size(); ++place) {
    TriedDriver& driver = *drivers[place];
    const DriverRun& run = report.drivers[place];
    driver.together = grade_in(report, drivers, place);
    if (driver.together >= driver.alone.value_or(Grade::dead)) driver.best_run = run;
    if (forecast_denial(inputs.rules, driver.library(), run.result.platforms)) {
      record(driver, run);
      driver.is_out = true;
      has_taken_out = true;
    }
  }
  return has_taken_out;
}

Grade grade_in(const ChildReport& report, const LoadOrder& drivers, size_t place) {
  return runs_on_earlier_drivers_code(drivers, place) ? Grade::dead : score_of(report, place).grade;
}

void record(TriedDriver& driver, const DriverRun& run) {
  PlanEntry& entry = driver.entry;
  const Findings earlier_notes = entry.result.notes;  // such as one from a search for preloads
  entry.was_rehearsed = true;
  entry.milliseconds = run.milliseconds;
  entry.result = run.result;
  entry.result.notes.insert(entry.result.notes.begin(), earlier_notes.begin(), earlier_notes.end());
}

void take_out_dead(const ChildReport& report, const LoadOrder& drivers) {
  const Death& death = *report.death;
  TriedDriver& driver = *drivers[death.driver];
  driver.is_out = true;
  if (death.kind == Death::Kind::lost) return;
  record(driver, report.drivers[death.driver]);
  driver.entry.fault = death.finding;
  driver.entry.fault_needs_others = death.drivers_opened > 1;
}

}  // namespace cleat
