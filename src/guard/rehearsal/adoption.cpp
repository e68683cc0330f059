#include "guard/rehearsal/adoption.h"

#include "base/log.h"
#include "guard/policy/adoption.h"
#include "guard/rehearsal/rehearsal.h"
#include "os/deadline.h"

namespace cleat {
namespace {

// Nobody asked for the last of these drivers, so a program that waits long for it is told why.
ChildReport run_announcing_wait(ChildRunner& runner, const std::vector<LoadRequest>& requests) {
  const auto due = os::Deadline::in_milliseconds(long_wait_ms);
  const std::function<void()> usual = runner.meanwhile;
  bool is_announced = false;
  runner.meanwhile = [&] {
    if (usual) usual();
    if (is_announced || !due.has_passed()) return;
    is_announced = true;
    log(LogLevel::warn, {}, cause::waiting_for_unregistered{requests.back().name});
  };
  ChildReport report = runner.run(requests, {.is_rehearsal = true});
  runner.meanwhile = usual;
  return report;
}

}  // namespace

void rehearse_adoptable(ChildRunner& runner, const Inputs& inputs, Plan& plan,
                        std::vector<size_t> loadable) {
  const auto& drivers = inputs.discovery.drivers;
  for (const size_t at : drivers_to_try_adopting(inputs, plan, loadable)) {
    std::vector<LoadRequest> requests;
    for (const size_t earlier : loadable) {
      requests.push_back(rehearsal_request(drivers[earlier], plan[earlier]));
    }
    requests.push_back(rehearsal_request(drivers[at], plan[at]));
    const ChildReport report = run_announcing_wait(runner, requests);
    if (runner.has_stopped()) return;

    Adoption adoption = judge_adoption(at, report, loadable, inputs, plan);
    plan[at] = std::move(adoption.entry);
    if (adoption.joins_the_others) loadable.push_back(at);
  }
}

}  // namespace cleat
