#include "start_up.h"

#include "loading/outcomes.h"
#include "messages/log.h"

namespace cleat {
namespace {

Report completed(Report report, const Inputs& inputs, bool brief) {
  if (brief && report.usable_devices() != 0) return report;
  report.gpus = os::pci_gpus();
  add_causes_of_absence(report, inputs.settings.environment);
  if (brief) return report;
  add_twice_offered_devices(report);
  add_unregistered(report, unregistered_drivers(inputs.settings, inputs.host, inputs.discovery));
  add_unserved_gpus(report);
  add_system(report, inputs);
  return report;
}

void log_start_up(const StartUp& start, bool with_warnings) {
  if (with_warnings && is_logged(LogLevel::warn) &&
      !went_smoothly(start.inputs, start.plan, start.loaded)) {
    log_warnings(report_of(start, true));
  }
  if (!is_logged(LogLevel::info)) return;
  const TextStyle style{.verbose = is_logged(LogLevel::debug)};
  log_text(LogLevel::info, text_report(report_of(start, false), style));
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
  inputs.selector = parse_selector(inputs.settings.devices, inputs.settings.local_rank);
  return inputs;
}

void run_stages(const std::atomic<bool>& with_warnings) {
  StartUp* start = plan_once(read_inputs, plan_loading);
  if (start == nullptr) return;
  auto& [inputs, plan, loaded, steps] = *start;
  StepWalker walker(steps, std::max(inputs.settings.timeout_ms, default_timeout_ms));
  load_drivers(walker, inputs, plan, loaded);
  load_layers(walker, inputs, loaded);
  walker.step([&] {
    log_start_up(*start, with_warnings);
    finished_start_up = start;
  });
}

Report report_of(const StartUp& start, bool brief) {
  const auto& [inputs, plan, loaded, steps] = start;
  return completed(make_report(inputs, plan, outcomes_of(loaded, plan, !brief), loaded.layers),
                   inputs, brief);
}

Report report_of_check(const Inputs& inputs, const Plan& plan) {
  return completed(make_check_report(inputs, plan), inputs, false);
}

}  // namespace cleat
