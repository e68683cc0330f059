// The machine's GPUs, and what the table of known drivers says about each.
#pragma once

#include "explain/report/report.h"
#include "loader/discovery/known_drivers.h"

namespace cleat {

using Gpus = std::vector<os::Gpu>;

// Those on the PCI bus, a board's, and WSL's.
Gpus gpus_of_machine(os::Confinement confinement);
// Its maker is not known.
bool is_wsl_gpu(const os::Gpu& gpu);

bool is_makers_own(const KnownDriver& known);
bool has_its_module(const KnownDriver& known, const os::Gpu& gpu);
// Whether it is a driver for that GPU. The maker's own is, even under the wrong kernel module.
bool is_for(const KnownDriver& known, const os::Gpu& gpu);
// Whether its current release can have that GPU as a device.
bool serves(const KnownDriver& known, const os::Gpu& gpu);
// Null for one that no known driver serves, such as a server's display chip.
const KnownDriver* driver_to_advise(const os::Gpu& gpu);
// What the driver's `needed` variable must list for it. Given the bytes of the driver's library, it
// leaves out what that was built without.
Strings values_for(const KnownDriver& known, const os::Gpu& gpu, std::string_view library = {});
// Whether the driver loads that library only to see if it is there.
bool is_optional(const KnownDriver& known, std::string_view library, const Gpus& gpus);
// "Flatpak", "snap" or nothing.
std::string_view sandbox_name(const Environment& environment);
// Such as "AMD GPU at 0000:03:00.0".
std::string name_of_gpu(const os::Gpu& gpu);

// Null if it is not installed.
const DriverReport* entry_of(const KnownDriver& known, const Report& report);
bool is_listed(const os::Gpu& gpu, const DeviceInfo& device);
// Those that a driver could serve, and that none has listed.
Gpus unlisted_gpus(const Report& report);
// Those of a maker of OpenCL drivers, for which it has never made one.
Gpus unsupported_gpus(const Report& report);
// The name of a GPU that is there, if none is usable.
std::string unusable_gpu(const Report& report);

}  // namespace cleat
