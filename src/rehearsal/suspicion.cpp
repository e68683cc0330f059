// Which drivers a copy must try.
#include <algorithm>

#include "driver/driver.h"
#include "rehearsal/proof.h"

namespace cleat {
namespace {

bool is_mapped(const std::string& library, const std::vector<os::Module>& modules) {
  const os::FileStamp stamp = os::stamp_of(library);
  return std::any_of(modules.begin(), modules.end(), [&](const os::Module& module) {
    return os::stamp_of(module.path).is_same_file(stamp);
  });
}

Finding defeated_repair(const LoadRequest& request, const std::vector<os::Module>& modules) {
  for (const auto& preload : request.preloads) {
    if (auto obstacle = obstacle_to(preload, Linker({}, modules))) return obstacle;
  }
  return {};
}

}  // namespace

std::vector<Suspicion> suspicions_of(const Plan& plan, const std::vector<os::Module>& modules) {
  std::vector<Suspicion> suspicions;
  for (size_t index = 0; index < plan.drivers.size(); ++index) {
    const DriverPlan& planned = plan.drivers[index];
    if (planned.withheld.cause == Cause::denied) continue;
    Suspicion suspicion{index, planned.withheld, planned.ground == Ground::died_after_others, true};
    if (!planned.withheld) suspicion = {index, defeated_repair(planned.request, modules)};
    if (!suspicion.finding) continue;
    // Its code is in the process already, so there is nothing left to keep out. And if it has
    // started threads, a copy would lack them.
    if (is_mapped(planned.request.library, modules)) {
      suspicions.push_back({index, {}});
    } else if (planned.ground != Ground::shared_name) {
      suspicions.push_back(std::move(suspicion));
    }
  }
  return suspicions;
}

}  // namespace cleat
