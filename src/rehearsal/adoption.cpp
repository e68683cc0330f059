// Trying the GPU drivers that are installed but not registered.

#include "messages/wording.h"
#include "rehearsal/plan.h"

namespace cleat {
namespace {

// Nothing if the last driver of the trial has a device, and has cost the others none.
Finding obstacle_to_adoption(const Trial& trial, const std::vector<const DriverPlan*>& earlier) {
  if (trial.death) return trial.death->finding ? trial.death->finding : cause::no_device{};
  const DriverResult& result = trial.outcomes.back().result;
  if (device_count(result.platforms) == 0) {
    return result.failure ? result.failure : cause::no_device{};
  }
  for (size_t at = 0; at < earlier.size(); ++at) {
    if (device_count(trial.outcomes[at].result.platforms) <
        device_count(earlier[at]->result.platforms)) {
      return cause::clash{earlier[at]->request.name};
    }
  }
  return {};
}

}  // namespace

void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs,
                        std::vector<DriverPlan>& drivers) {
  std::vector<const DriverPlan*> earlier;
  std::vector<LoadRequest> requests;
  for (const auto& planned : drivers) {
    if (planned.withheld) continue;
    if (has_gpu(planned.result.platforms)) return;
    earlier.push_back(&planned);
    requests.push_back(planned.request);
  }
  for (auto& planned : drivers) {
    if (planned.withheld.cause != Cause::not_registered) continue;
    requests.push_back(planned.request);
    const Trial trial = runner.run(requests, {});
    if (runner.unavailable) return;
    planned.rehearsed = true;
    planned.milliseconds = trial.outcomes.back().milliseconds;
    planned.result = trial.outcomes.back().result;
    if (const Finding obstacle = obstacle_to_adoption(trial, earlier)) {
      planned.result.notes.push_back(cause::not_adopted{message_for(obstacle).reason});
    } else {
      planned.withheld = denial(inputs.rules, planned.request.library, planned.result.platforms);
    }
    if (planned.withheld) {
      requests.pop_back();
    } else {
      earlier.push_back(&planned);
    }
  }
}

}  // namespace cleat
