// Everything the report says, as values that are not yet worded, and the ways of telling it.
#pragma once

#include "explain/messages/wording.h"
#include "guard/account.h"
#include "loader/loading/layers.h"
#include "loader/loading/survey.h"
#include "os/machine.h"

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
  int64_t start_milliseconds = 0;  // with the listing of its devices
  std::vector<Withholding> withheld_elsewhere{};
  bool is_idle = false;  // it has no device, and this machine has no GPU that is waiting for it
};

// A term of `cleat check --require`.
struct Requirement {
  std::string term;
  size_t devices = 0;
  bool is_understood = true;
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
  std::string settings_file{};  // the user's, which need not exist
  int64_t time = 0;             // in seconds since 1970
  std::vector<os::Gpu> gpus{};  // also in a brief one without a device
  std::vector<Variable> driver_variables{};
  std::vector<Ending> endings{};

  // Only if asked for
  Findings other_programs{};
  std::vector<Requirement> required{};
  bool needs_all = false;
};

// A brief one searches nowhere: it is for start-up's warnings. A full one takes a survey from
// with_fresh_answers(). None asks a driver anything.
enum class ReportKind : uint8_t { brief, full, check };
Report make_report(const Survey& survey, const std::vector<LayerOutcome>& layers, ReportKind kind);
// What the record says, before the choice of devices.
DriverReport report_on(const DriverRecord& driver, const DriverAccount& account, ReportKind kind);

bool may_explain_failure(const Finding& note);
bool has_faulty_device(const DriverReport& driver);

// These look at the machine, and go by the report's `gpus`.
// Drivers that are there, and that this search did not reach. Returns the libraries of those that
// another search would find.
Strings add_unreached_drivers(Report& report, const Inputs& inputs);
void add_causes_of_absence(Report& report, const Inputs& inputs);
void add_unserved_gpus(Report& report, const Environment& environment, const Strings& unreached);

void add_system(Report& report, const Inputs& inputs);
// The loader and drivers of the system's programs, and of an active conda environment's.
void add_other_programs(Report& report, const Settings& settings);

// Where a variable would give a better list of devices, or a quicker start.
void add_switches(Report& report, const Inputs& inputs);
void add_requirements(Report& report, const Selector& terms);

// Their names. To have no hardware here, or to be left out on purpose, is no fault.
Strings faulty_drivers(const Report& report);
// Whether a rule, a setting or a file of either could not be read.
bool has_unreadable_setting(const Report& report);

struct TextStyle {
  bool verbose = false;
  bool color = false;
};

// The values are ANSI colours.
enum class Color : uint8_t { working = 32, broken = 31, idle = 33 };
Color color_of(Status status);
std::string colored(std::string_view text, Color color, TextStyle style);

// The report's first line.
struct Headline {
  std::string text;
  Color color = Color::working;
};
Headline headline_of(const Report& report);

// For someone who is stuck: the devices, and then what needs action, in 100 columns.
std::string short_report(const Report& report, TextStyle style);
// Every driver, for a log or a ticket. No line is wrapped.
std::string text_report(const Report& report, TextStyle style);
std::string json_report(const Report& report);

struct DeviceRow {
  const DriverReport* driver = nullptr;
  const PlatformInfo* platform = nullptr;
  const DeviceInfo* device = nullptr;
};

// By index, then those that have none.
std::vector<DeviceRow> device_rows(const Report& report);
// Empty if it is offered.
std::string why_not_offered(const DriverReport& driver, const DeviceInfo& device);
// The other programs that do not get it.
Strings withheld_from(const DeviceRow& row);
// Whether it is offered and, in a check, has worked.
bool is_usable(const DeviceRow& row, const Report& report);
// Numbers count among the devices that are offered and have passed the check.
size_t working_devices_chosen(const Report& report, const Selector& selector);
std::string device_table(const Report& report);
std::string json_devices(const Report& report);

inline constexpr std::string_view endings_heading =
    "Programs that lately crashed, or were ended, inside a driver:";
Finding finding_for(const Ending& ending);
std::string_view device_type_name(uint64_t type);
std::string milliseconds_text(int64_t microseconds);

}  // namespace cleat
