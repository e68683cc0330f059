// Which of the devices on offer the terms of clChooseDeviceCLEAT match, and in what order.
#pragma once

#include "loader/loading/survey.h"

namespace cleat {

struct OfferedPlatform {
  size_t driver = 0;        // in the survey, or past its end for a board's
  size_t first_number = 0;  // of its devices, among all of that driver's
  PlatformInfo info{};      // also with the devices that are not on offer
};

struct OfferedDevice {
  size_t driver = 0;
  size_t number = 0;  // among all of that driver's
  DeviceInfo info{};
};

struct Mismatch {
  std::string device;
  std::string missed;  // the condition, if the device came near to matching
};

struct Matches {
  bool has_mistake = false;  // in the terms, and then nothing else is set
  std::vector<OfferedDevice> devices{};
  std::vector<Mismatch> others{};
};

// The platform with that number among the driver's.
OfferedPlatform offered_platform(size_t driver, const std::vector<PlatformInfo>& platforms,
                                 size_t number);

Selector parse_terms(std::string_view terms, const Inputs& inputs);

// `offer` is in the order in which the program lists the platforms.
Matches match_terms(const std::vector<OfferedPlatform>& offer, const Selector& terms);

}  // namespace cleat
