#include "start_up.h"

#include <new>

#include "report/report.h"

namespace cleat {

constinit std::atomic<const Loading*> finished_start_up{nullptr};

namespace {

constinit std::atomic<Loading*> shared_loading{nullptr};  // never freed: calls go on during exit
constinit ProcessLock rehearsal_lock;
constinit std::atomic<bool> warnings_wanted{true};
constinit thread_local bool is_starting_up = false;

// Every racing thread surveys for itself, since that needs the dynamic linker's lock, and
// nothing under the rehearsal lock may.
Loading* plan_once() {
  Survey survey = survey_machine();
  if (survey.settings.in_child) return nullptr;
  os::pin_own_file();
  const ProcessLock::Guard guard(rehearsal_lock);
  if (shared_loading.load() == nullptr) {
    Plan plan = plan_loading(survey);
    shared_loading = new Loading(std::move(survey), std::move(plan));
  }
  return shared_loading;
}

void finish_start_up(const Loading& loading) {
  log_start_up(loading, warnings_wanted);
  finished_start_up = &loading;
}

void run_stages() {
  Loading* loading = shared_loading;
  if (loading != nullptr && loading->is_called_from_a_driver()) return;
  if (loading == nullptr) loading = plan_once();
  if (loading != nullptr) loading->run(finish_start_up);
}

}  // namespace

Survey survey_machine() {
  Survey survey;
  survey.settings =
      read_settings(Environment::of_this_process(), os::is_privileged(), survey.findings);
  if (survey.settings.in_child) return survey;
  set_log_level(survey.settings.log_level);
  survey.host = inspect_host(survey.settings);
  survey.discovery = discover(survey.settings, survey.host, survey.findings);
  survey.rules = read_rules(survey.discovery.rule_files, survey.findings);
  return survey;
}

const Loading* start_up(bool with_warnings) noexcept {
  if (const Loading* finished = finished_start_up.load(std::memory_order_acquire)) return finished;
  if (is_starting_up) return shared_loading;
  const os::CallerShield shield;
  is_starting_up = true;
  if (!with_warnings) warnings_wanted = false;
  try {
    run_stages();
  } catch (const std::exception&) {
    // Out of memory. The caller gets what is known, and the next call tries again.
  }
  is_starting_up = false;
  return shared_loading;
}

}  // namespace cleat
