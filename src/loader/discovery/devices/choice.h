// Which platforms and devices are offered, and in what order. Nothing here asks a driver.
//
// The guard, the program and the report must agree on that list, so each works it out with these
// functions, from what it knows. Platforms are sorted, the rules hide and prefer devices, and the
// terms of CLEAT_DEVICES choose among the rest. With CLEAT_DEVICES=cpu,gpu, PoCL's platform moves
// ahead of NVIDIA's, and a platform that is left with no chosen device goes.
#pragma once

#include "loader/discovery/inputs.h"

namespace cleat {

struct ListedPlatform {
  bool has_device() const { return counts != DeviceCounts(); }
  bool is_empty() const { return is_counted && !has_device(); }

  const Candidate* driver = nullptr;
  size_t owner = 0;   // the caller's number for that driver
  size_t number = 0;  // among the driver's platforms
  DeviceCounts counts{};
  PlatformInfo* info = nullptr;  // only choose_devices() needs it
  bool is_counted = true;  // otherwise its driver was not asked, and `counts` is at best a forecast
};

using PlatformOrder = std::vector<ListedPlatform>;

void add_platforms(PlatformOrder& order, const Candidate& driver, size_t owner,
                   std::vector<PlatformInfo>& platforms);

// Platforms of one group are ordered by their devices, if is_sorted_by_devices().
size_t sort_group(const Candidate& driver, const Settings& settings);
bool is_sorted_by_devices(const Candidate& driver, const Settings& settings);
void sort_platforms(PlatformOrder& order, const Settings& settings);

// Many programs stop at a platform with no device. So such platforms are left out if another has a
// device: by default only those that sorting has put at the end, so that no index changes.
void leave_out_empty_platforms(PlatformOrder& order, const Settings& settings);

// Before any driver is loaded: whether an empty platform of this one may be listed although another
// platform has a device.
bool may_list_empty_platform(const Candidate& driver, const Inputs& inputs);

// Whether CLEAT_DEVICES or a rule may change the list, and whether it goes by DeviceIdentity.
bool chooses_devices(const Inputs& inputs);
bool needs_identity(const Inputs& inputs);

// Sorts, then applies the devices' standing, hide, fallback, prefer and the selector. Fills in each
// device's `choice`, and leaves the platforms that are to be listed. False if a term that adds
// devices matches none.
bool choose_devices(PlatformOrder& order, const Inputs& inputs, const Selector& selector);

// What the terms alone make of these devices, which are in their final order.
void choose_by_terms(std::vector<PlatformInfo>& platforms, const Selector& selector);

}  // namespace cleat
