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
  Inputs inputs = read_inputs();
  if (inputs.settings.in_child) return nullptr;
  os::pin_own_file();
  const ProcessLock::Guard guard(rehearsal_lock);
  if (shared_loading.load() == nullptr) {
    Plan plan = plan_loading(inputs);
    shared_loading = new Loading(std::move(inputs), std::move(plan));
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

Inputs read_inputs() {
  Inputs inputs;
  inputs.settings =
      read_settings(Environment::of_this_process(), os::is_privileged(), inputs.findings);
  if (inputs.settings.in_child) return inputs;
  set_log_level(inputs.settings.log_level);
  inputs.host = inspect_host(inputs.settings);
  inputs.discovery = discover(inputs.settings, inputs.host, inputs.findings);
  inputs.rules = read_rules(inputs.discovery.rule_files, inputs.findings);
  return inputs;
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
