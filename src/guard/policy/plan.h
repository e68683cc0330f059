// The plan: what the rehearsal has found of each driver. All of a user's programs share it.
//
// It holds facts, and no verdict. by_plan.h says what follows from them. For Debian's drivers on a
// machine with no GPU, it says that PoCL has one device, that Mesa's two have a platform with none,
// that Intel's has no platform, and that all four load in the order found with no repair.
#pragma once

#include "loader/driver/load_request.h"
#include "loader/driver/result.h"

namespace cleat {

struct UsedLibrary {
  void fields(auto& each) { each(path, counts_by_name); }

  std::string path;
  bool counts_by_name = false;  // so that another copy of it in a program is a sign of a clash
};

struct PlanEntry {
  void fields(auto& each) {
    each(position, was_rehearsed, result, milliseconds, preloads, lists_at_once, repairs, libraries,
         fault, fault_needs_others, rivals, shares_soname, is_adoptable);
  }
  bool has_passed() const { return was_rehearsed && !fault; }
  bool was_empty() const { return has_passed() && answered_without_device(result); }

  size_t position = 0;  // in the load order
  bool was_rehearsed = false;
  DriverResult result{};
  int64_t milliseconds = 0;  // of its loading and listing
  std::vector<Preload> preloads{};
  bool lists_at_once = false;            // before the next driver is opened
  Findings repairs{};                    // of the order, for the report
  std::vector<UsedLibrary> libraries{};  // that a program's own may clash with

  Finding fault{};                  // its death, or the clash that it lost
  bool fault_needs_others = false;  // for all that is known, it would not die alone
  std::vector<size_t> rivals{};     // the drivers that it cannot be loaded beside
  // Its rival has its soname, so its plug-ins would run on the rival's code. No trial is sure to
  // show that.
  bool shares_soname = false;
  bool is_adoptable = false;  // of an unregistered driver: the others lose nothing by it
};

// One entry for each candidate, in the order found.
using Plan = std::vector<PlanEntry>;

}  // namespace cleat
