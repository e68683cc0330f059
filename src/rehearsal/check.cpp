#include "rehearsal/plan.h"

#include "linker/diagnosis.h"
#include "rehearsal/check_deaths.h"

namespace cleat {
namespace {

template <class Visit>
void for_each_device(std::vector<PlatformInfo>& platforms, Visit visit) {
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    for (size_t device = 0; device < platforms[platform].devices.size(); ++device) {
      visit(platforms[platform].devices[device], platform, device);
    }
  }
}

// The devices are those of the plan. One that a later child no longer lists stays unchecked.
void copy_results(const Trial& trial, size_t driver, DriverPlan& planned) {
  const Outcome& outcome = trial.outcomes[driver];
  const Death* death = trial.death && trial.death->driver == driver ? &*trial.death : nullptr;
  if (!outcome.result.output.empty()) planned.result.output = outcome.result.output;
  for_each_device(planned.result.platforms, [&](DeviceInfo& info, size_t platform, size_t device) {
    if (info.checked) return;
    if (death != nullptr && (!death->device || (death->device->platform == platform &&
                                                death->device->device == device))) {
      info.checked = bool{death->finding};
      info.fault = death->finding;
    } else if (platform < outcome.result.platforms.size() &&
               device < outcome.result.platforms[platform].devices.size()) {
      const DeviceInfo& result = outcome.result.platforms[platform].devices[device];
      info.checked = result.checked;
      info.fault = result.fault;
    }
  });
  // Only this child has asked the driver for its KHR forms.
  for (size_t at = 0;
       at < std::min(outcome.result.platforms.size(), planned.result.platforms.size()); ++at) {
    planned.result.platforms[at].calls = outcome.result.platforms[at].calls;
  }
}

void run_kernels(ChildRunner& runner, std::vector<DriverPlan*> driver_plans, bool in_copy) {
  TrialOptions options{.kernels = Kernels::of_all, .in_copy = in_copy};
  while (!driver_plans.empty()) {
    std::vector<LoadRequest> requests;
    requests.reserve(driver_plans.size());
    for (const DriverPlan* planned : driver_plans) requests.push_back(planned->request);
    const Trial trial = runner.run(requests, options);
    for (size_t index = 0; index < driver_plans.size(); ++index) {
      copy_results(trial, index, *driver_plans[index]);
    }
    if (!trial.death) return;
    if (trial.death->device) {
      options.first_device = std::max(options.first_device, trial.death->device->number) + 1;
    } else {
      driver_plans.erase(driver_plans.begin() + static_cast<std::ptrdiff_t>(trial.death->driver));
      options.first_device = 0;
    }
  }
}

// Then the driver is not at fault, and a new one would be no cure.
void note_if_it_works_alone(ChildRunner& runner, DriverPlan& planned) {
  bool worth_trying = false;
  for_each_device(planned.result.platforms, [&](const DeviceInfo& info, size_t, size_t) {
    // A hang would cost a second time-out, and its remedy blames nobody.
    worth_trying = worth_trying || (info.fault && info.fault.cause != Cause::hung);
  });
  if (!worth_trying) return;
  const Trial alone = runner.run({planned.request}, {.kernels = Kernels::of_all});
  if (working_devices(alone.outcomes[0].result.platforms) >
      working_devices(planned.result.platforms)) {
    planned.result.notes.insert(planned.result.notes.begin(), cause::works_alone{});
  }
}

}  // namespace

Plan check_devices(const Inputs& inputs, const OnWait& on_wait) {
  const auto runner = make_process_runner(inputs.settings, inputs.host, on_wait);
  Plan plan = plan_afresh(inputs, *runner);
  if (plan.origin == Plan::Origin::unrehearsed) return plan;
  std::vector<DriverPlan*> offered;
  std::vector<DriverPlan*> cleared;  // these work in this program, and not in a child
  for (auto& planned : plan.drivers) {
    if (!planned.withheld) {
      (planned.ground == Ground::settled ? offered : cleared).push_back(&planned);
    }
  }
  run_kernels(*runner, offered, false);
  for (DriverPlan* planned : offered) {
    if (offered.size() > 1) note_if_it_works_alone(*runner, *planned);
  }
  run_kernels(*runner, cleared, true);
  if (runner->unavailable) plan.findings.push_back(runner->unavailable);

  Findings reported_already;
  if (const auto cache =
          inputs.settings.privileged ? nullptr : Cache::open(inputs.settings, reported_already)) {
    record_check_deaths(*cache, plan, runner->libraries_seen);
  }

  // A driver that works in a child may still be unable to load into this process.
  Linker process(inputs.host.library_folders, os::loaded_modules());
  for (DriverPlan* planned : offered) {
    if (planned->result.failure) continue;
    auto obstacle = predict_load_failure(planned->request.library, process);
    if (obstacle.cause == Cause::held_by_process) planned->result.failure = std::move(obstacle);
  }
  return plan;
}

}  // namespace cleat
