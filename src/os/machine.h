// What the operating system says about drivers and devices.
#pragma once

#include "base/finding.h"
#include "base/text.h"
#include "os/confinement.h"

namespace cleat::os {

// A library that the system names outside any .icd or .lay file.
struct Registration {
  std::string source;
  std::string library;
  Finding refusal;
};

struct Sources {
  Strings folders;  // hold .icd or .lay files
  Strings others;   // the further places consulted, by name
  std::vector<Registration> registrations;
};

Strings system_vendor_folders();
Sources system_drivers();
Sources system_layers();

struct DeviceNode {
  std::string path;
  std::string group;  // the group that would be let in, if any
};

// The compute device nodes that exist but that this process may not open. Nothing if it cannot
// tell.
std::optional<std::vector<DeviceNode>> forbidden_device_nodes(Confinement confinement);
// This process's account, as a word that any user's shell reads alike.
std::string account_for_shell();

struct Gpu {
  std::string address;  // on the PCI bus, or else a device node. Windows gives none
  std::string vendor;   // four hexadecimal digits, as is the model. Both are empty off the bus
  std::string model;
  std::string module;           // that the kernel drives it with, if any
  bool is_module_known = true;  // a confined process cannot read that link
};

// Reading these wakes no GPU.
std::vector<Gpu> pci_gpus(Confinement confinement);
// What has a render node and is not on the PCI bus. Not all of it is a GPU.
std::vector<Gpu> other_render_devices();
// Where the GPU's render node belongs, whether or not it is there. Empty if the kernel shows none.
std::string render_node_of(const Gpu& gpu);
// Of the running kernel. Empty if it is not loaded, or has none.
std::string module_version(std::string_view module);
bool is_in_container();

// The files of these names in the driver packages that Windows keeps, the newest first.
Strings files_in_driver_store(const Strings& names);

// For a pattern with `*` or `?`, such as those of device nodes. Nothing on Windows, where the table
// of known drivers would name folders that any user can make.
Strings paths_matching(const std::string& pattern);

struct SystemInfo {
  std::string name;
  std::string kernel;
  std::string c_library;
  std::string host{};
  Strings distributions{};  // what it is or derives from, such as ubuntu-24.04, noble and debian
};

SystemInfo describe_system();

// The rest is for the guard, which does not run in a confined process.

// Tells one boot of one machine from every other.
std::string boot_id();
// The devices that this process can reach.
std::string reachable_devices();
// The kernel, the GPUs and their kernel modules, and those devices. Slower to find.
std::string hardware_state();
// Tells apart the machines that share a home.
std::string machine_name();

}  // namespace cleat::os
