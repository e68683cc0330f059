#include "guard/child/kernel_caches.h"

#include "guard/os/private_folder.h"
#include "loader/discovery/known_drivers.h"

namespace cleat {

KernelCaches::KernelCaches(const std::vector<LoadRequest>& drivers, bool may_switch_off,
                           Environment& environment) {
  for (const auto& driver : drivers) {
    const KnownDriver* known = known_driver_for(driver.library);
    if (known == nullptr) continue;
    const Strings setting = split(known->cache_off, '=');
    if (may_switch_off && setting.size() == 2) environment.set(setting[0], setting[1]);

    // Inside the real one, so that the driver still fails if that is full or cannot be written.
    const Strings folders = with_variables(known->cache_folders, environment);
    if (known->cache_variable.empty() || folders.empty()) continue;
    std::string scratch = os::make_scratch_folder(folders.front());
    if (scratch.empty()) continue;
    environment.set(known->cache_variable, scratch);
    scratch_folders_.push_back(std::move(scratch));
  }
}

KernelCaches::~KernelCaches() {
  for (const auto& folder : scratch_folders_) os::remove_scratch_folder(folder);
}

}  // namespace cleat
