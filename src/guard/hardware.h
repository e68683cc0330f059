// Whether this machine plainly has nothing for a driver, by the table in vendors/drivers.def.
#pragma once

#include "loader/settings/environment.h"
#include "os/machine.h"

namespace cleat {

// Reads the PCI bus once at most.
class HardwareProbe {
 public:
  explicit HardwareProbe(const Environment& environment) : environment_(environment) {}

  // True only for a driver that the table knows to need hardware, where the machine has neither
  // that hardware nor a variable that could give the driver a device without it.
  bool is_absent_for(const std::string& library);

 private:
  const Environment& environment_;
  std::optional<std::vector<os::Gpu>> gpus_;
};

}  // namespace cleat
