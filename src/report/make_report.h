// Everything the report says, gathered from the stages and not yet worded.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "loading/load.h"
#include "messages/wording.h"

namespace cleat {

struct DriverReport {
  Status status() const;
  size_t usable_devices(bool checked) const;

  Candidate candidate;
  bool offered = false;
  Finding reason;  // why it is not offered, or has no usable device
  Findings repairs;
  Findings notes;
  std::string output;
  std::optional<int64_t> load_microseconds;
  std::vector<PlatformInfo> platforms;
  bool devices_known = true;
};

struct LayerReport {
  Candidate candidate;
  LayerOutcome outcome;
};

struct Report {
  size_t usable_devices() const;
  // A check that could not start the children that it needed.
  bool is_incomplete() const;

  const Inputs& inputs;
  const Plan& plan;
  bool is_check = false;
  std::vector<DriverReport> drivers{};  // in discovery order
  std::vector<LayerReport> layers{};
  Findings notes{};
};

// A brief report asks no driver anything and searches nowhere: it is for start-up's warnings.
enum class Depth : uint8_t { brief, full };

Report report_of_loading(const Loading& loading, Depth depth);
Report report_of_check(const Inputs& inputs, const Plan& plan);

}  // namespace cleat
