// Everything the report says, as values that are not yet worded, and the three ways of telling it.
#pragma once

#include "discovery/inputs.h"
#include "loading/layers.h"
#include "messages/wording.h"
#include "os/machine.h"
#include "rehearsal/plan.h"

namespace cleat {

struct DriverReport {
  Status status() const;
  size_t usable_devices(bool checked) const;
  // The failure, completed by the first note if that is what knows the cure.
  Message explanation() const;

  Candidate candidate;
  DriverResult result{};  // its failure is why it is not offered, or has no usable device
  Findings repairs{};
  bool offered = false;
  bool is_in_choice = false;  // it was loaded, or would have been had a device of it been chosen
  bool devices_known = true;
  std::optional<int64_t> load_microseconds{};
};

struct Report {
  size_t usable_devices() const;
  // A check that could not start the children that it needed.
  bool is_incomplete() const;

  std::string own_file;
  std::string_view rehearsal;
  std::string cache_file;
  std::vector<Place> searched;
  Strings rule_files;
  std::vector<Variable> variables;
  Findings notes;
  bool is_check = false;
  std::vector<DriverReport> drivers{};  // in discovery order
  std::vector<std::pair<Candidate, LayerOutcome>> layers{};

  // Not in a brief report
  os::SystemInfo system{};
  std::string program{};
  std::vector<os::PciGpu> gpus{};
  std::vector<Variable> driver_variables{};
  Finding other_loader{};  // only if asked for
};

// `drivers` are in the plan's order.
Report make_report(const Inputs& inputs, const Plan& plan,
                   const std::vector<DriverOutcome>& drivers,
                   const std::vector<LayerOutcome>& layers, bool is_check = false);
Report make_check_report(const Inputs& inputs, const Plan& plan);
// These look at the machine. The first two go by the report's `gpus`.
void add_causes_of_absence(Report& report, const Environment& environment);
void add_unserved_gpus(Report& report);
void add_system(Report& report, const Inputs& inputs);

void add_twice_offered_devices(Report& report);
void add_unregistered(Report& report, const std::vector<Candidate>& candidates);

struct TextStyle {
  bool verbose = false;
  bool color = false;
};

std::string text_report(const Report& report, TextStyle style);
std::string json_report(const Report& report);
void log_warnings(const Report& report);

struct DeviceRow {
  const DriverReport* driver = nullptr;
  const PlatformInfo* platform = nullptr;
  const DeviceInfo* device = nullptr;
};

// By index, then those that have none.
std::vector<DeviceRow> device_rows(const Report& report);
// Empty if it is offered.
std::string why_not_offered(const DriverReport& driver, const DeviceInfo& device);
// Numbers count among the devices that are offered and have passed the check.
size_t working_devices_chosen(const Report& report, const Selector& selector);
std::string device_table(const Report& report);
std::string json_devices(const Report& report);

std::string_view device_type_name(uint64_t type);
std::string milliseconds_text(int64_t microseconds);

}  // namespace cleat
