#include "guard/hardware.h"

#include <algorithm>

#include "loader/discovery/known_drivers.h"
#include "os/conventions.h"

namespace cleat {

bool HardwareProbe::is_absent_for(const std::string& library) {
  if (!os::conventions.shows_hardware) return false;
  const auto is_set = [&](const std::string& name) { return environment_.has(name); };
  const KnownDriver* known = known_driver_for(library);
  if (known == nullptr || !known->needs_hardware || !existing_paths(known->nodes).empty() ||
      std::ranges::any_of(words_of(known->enabling), is_set)) {
    return false;
  }
  if (!gpus_) gpus_ = os::pci_gpus(os::Confinement::none);
  return !serves_one_of(known->pci_vendors, *gpus_);
}

}  // namespace cleat
