#include "rehearsal/check.h"

#include "linker/diagnosis.h"
#include "rehearsal/child/runner.h"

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
void copy_results(const Trial& trial, size_t driver, Verdict& verdict) {
  const Outcome& outcome = trial.outcomes[driver];
  const Death* death = trial.death && trial.death->driver == driver ? &*trial.death : nullptr;
  if (!outcome.output.empty()) verdict.output = outcome.output;
  for_each_device(verdict.platforms, [&](DeviceInfo& info, size_t platform, size_t device) {
    if (info.checked) return;
    if (death != nullptr && (!death->device || (death->device->platform == platform &&
                                                death->device->device == device))) {
      info.checked = true;
      info.fault = death->finding;
    } else if (platform < outcome.platforms.size() &&
               device < outcome.platforms[platform].devices.size()) {
      const DeviceInfo& result = outcome.platforms[platform].devices[device];
      info.checked = result.checked;
      info.fault = result.fault;
    }
  });
  // Only this child has asked the driver for its KHR forms.
  for (size_t at = 0; at < std::min(outcome.platforms.size(), verdict.platforms.size()); ++at) {
    verdict.platforms[at].calls = outcome.platforms[at].calls;
  }
}

void exercise_devices(Stage& stage, std::vector<Verdict*> verdicts) {
  TrialOptions options{.exercise = true};
  while (!verdicts.empty()) {
    std::vector<LoadRequest> requests;
    requests.reserve(verdicts.size());
    for (const Verdict* verdict : verdicts) requests.push_back(verdict->request);
    const Trial trial = stage.run(requests, options);
    for (size_t index = 0; index < verdicts.size(); ++index) {
      copy_results(trial, index, *verdicts[index]);
    }
    if (!trial.death) return;
    if (trial.death->device) {
      options.first_device = std::max(options.first_device, trial.death->device->number) + 1;
    } else {
      verdicts.erase(verdicts.begin() + static_cast<std::ptrdiff_t>(trial.death->driver));
      options.first_device = 0;
    }
  }
}

}  // namespace

Plan check_devices(const Survey& survey, const OnWait& on_wait) {
  Plan plan = plan_afresh(survey, on_wait);
  if (plan.origin == Plan::Origin::unrehearsed) return plan;
  std::vector<Verdict*> offered;
  for (auto& verdict : plan.verdicts) {
    if (!verdict.withheld) offered.push_back(&verdict);
  }
  Stage stage(survey, on_wait);
  exercise_devices(stage, offered);
  if (stage.unavailable()) plan.findings.push_back(stage.unavailable());

  // A driver that works in a child may still be unable to load into this process.
  Linker process(survey.host.library_folders, os::loaded_modules());
  for (Verdict* verdict : offered) {
    if (verdict->failure) continue;
    auto obstacle = predict_load_failure(verdict->request.library, process);
    if (obstacle.cause == Cause::held_by_process) verdict->failure = std::move(obstacle);
  }
  return plan;
}

}  // namespace cleat
