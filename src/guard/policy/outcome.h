// What one attempt to run a driver in a child has shown.
//
// A child is never quite the program, so its death need not be the driver's fault. And one device's
// death says nothing about the driver's others, so each of those gets a further child. This file
// turns the reports of all those children into one outcome. Say a driver has a GPU that crashes in
// its build, and a CPU. The first child dies on the GPU, and a second runs the kernel on the CPU.
// The outcome is a Fault, in which the GPU is withheld and the CPU is sound.
#pragma once

#include <variant>

#include "guard/child/report.h"

namespace cleat {

// What a trial has added to the plan's request.
struct Repair {
  void fields(auto& each) { each(preloads, binds_deeply); }
  explicit operator bool() const { return binds_deeply || !preloads.empty(); }

  std::vector<Preload> preloads{};
  bool binds_deeply = false;  // with RTLD_DEEPBIND
};

void apply_repair(const Repair& repair, LoadRequest& request);

// Why a death shows only that the child is not the program.
enum class VoidReason : uint8_t {
  never_reached_driver,
  ended_from_outside,      // by a signal or a sandbox
  lost_track,              // Cleat's own trouble
  missed_programs_symbol,  // which the executable has, and no child can
  called_childs_export,    // an OpenCL function that the program would not have given it
};

// No device died or computed wrongly. One may still have given an error.
struct Passed {
  Repair repair{};
};

struct Void {
  VoidReason reason = VoidReason::never_reached_driver;
};

// The driver died, or a device is to be withheld or listed last.
struct Fault {
  Finding death{};  // the first, if there was one
};

struct NoChild {};

// It is never stored.
struct Outcome {
  template <class Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  Finding death() const;  // empty unless it is a Fault
  Repair repair() const;  // empty unless it is Passed

  std::variant<Passed, Void, Fault, OutOfTime, NoChild> kind;
  DriverResult result{};  // no platform unless it was listed; each device has its standing
  Strings libraries{};    // that it loaded
};

// One child of an attempt.
struct TrialChild {
  ChildReport report;
  size_t place = 0;  // of the tried driver, among the child's
  // Of the driver that died, if one did. Finding these out takes a look at the program.
  bool missed_programs_symbol = false;
  bool called_childs_export = false;
  bool every_death_counts = false;  // as its Try says
};

// Nothing if no driver died, or if its death counts.
std::optional<VoidReason> why_void(const TrialChild& child);

// Whether another driver has died by itself, so that the child is to be started again without it. A
// rival's death counts against the tried driver, once that has been opened. `sequence` has the
// numbers of the child's drivers, and `rivals` those that the plan says it clashes with.
bool is_death_of_bystander(const Death& death, const std::vector<size_t>& sequence, size_t place,
                           const std::vector<size_t>& rivals);

// The device at which a further child is to go on, if the last one died in a kernel.
std::optional<size_t> next_device(const std::vector<TrialChild>& children);

// Whether a device that gives an error is at fault. Unless it has failed before, it may be one that
// never could run the test kernel, and that serves its own programs well.
enum class Errors : uint8_t { are_ignored, count };

// `children` are in the order in which they ran, and all had that repair.
Outcome outcome_of(const std::vector<TrialChild>& children, const Repair& repair, Errors errors);

// Gives the devices of `platforms` that have no result yet what one child's kernels showed of them.
// A death outside a kernel counts against them all, unless it is void. outcome_of() leaves such a
// child out if it is not the first, and so its devices stay untested and sound.
void add_kernel_results(std::vector<PlatformInfo>& platforms, const ChildReport& report,
                        size_t driver, bool is_death_void);

// Whether a kernel failed in any way on a device that was not busy, full or without a compiler.
bool has_failed_kernel(const DriverResult& result);

}  // namespace cleat
