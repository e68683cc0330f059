#include "guard/child/report.h"

namespace cleat {

void add_kernel_results(std::vector<PlatformInfo>& platforms, const ChildReport& report,
                        size_t driver) {
  const auto& tried = report.drivers[driver].result.platforms;
  const Death* death = report.death && report.death->driver == driver ? &*report.death : nullptr;
  for (size_t platform = 0; platform < platforms.size(); ++platform) {
    for (size_t device = 0; device < platforms[platform].devices.size(); ++device) {
      DeviceInfo& info = platforms[platform].devices[device];
      if (info.checked) continue;
      if (death != nullptr && (!death->device || (death->device->platform == platform &&
                                                  death->device->device == device))) {
        info.checked = bool{death->finding};
        info.fault = death->finding;
      } else if (platform < tried.size() && device < tried[platform].devices.size()) {
        info.checked = tried[platform].devices[device].checked;
        info.fault = tried[platform].devices[device].fault;
        info.is_excused = tried[platform].devices[device].is_excused;
      }
    }
  }
}

}  // namespace cleat
