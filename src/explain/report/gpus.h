// The machine's GPUs, and what the table of known drivers says about each.
#pragma once

#include "explain/report/report.h"
#include "loader/discovery/known_drivers.h"

namespace cleat {

using Gpus = std::vector<os::Gpu>;

// Those on the PCI bus, a board's, and WSL's.
Gpus gpus_of_machine();
// Its maker is not known.
bool is_wsl_gpu(const os::Gpu& gpu);

bool is_makers_own(const KnownDriver& known);
bool has_its_module(const KnownDriver& known, const os::Gpu& gpu);
// Whether it is a driver for that GPU. The maker's own is, even under the wrong kernel module.
bool is_for(const KnownDriver& known, const os::Gpu& gpu);
// Null for one that no known driver serves, such as a server's display chip.
const KnownDriver* driver_to_advise(const os::Gpu& gpu);
// Such as "AMD GPU at 0000:03:00.0".
std::string name_of_gpu(const os::Gpu& gpu);

// Those that a driver could serve, and that none has listed.
Gpus unlisted_gpus(const Report& report);
// The name of a GPU that is there, if none is usable.
std::string unusable_gpu(const Report& report);

}  // namespace cleat
