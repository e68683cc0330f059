// What the guard knows of a driver. These are facts only: policy/ says what follows from them.
#pragma once

#include "guard/child/protocol.h"
#include "guard/policy/doubt.h"
#include "guard/policy/outcome.h"
#include "loader/driver/result.h"

namespace cleat {

struct UsedLibrary {
  void fields(auto& each) { each(path, is_shipped); }

  std::string path;
  bool is_shipped = false;  // in the driver's own folders
};

// The driver's part of the plan.
struct PlanEntry {
  void fields(auto& each) {
    each(position, was_rehearsed, result, milliseconds, preloads, lists_at_once, repairs, libraries,
         fault, fault_needs_others, rivals, shares_soname, is_adoptable);
  }
  bool has_passed() const { return was_rehearsed && !fault; }

  size_t position = 0;  // in the load order
  bool was_rehearsed = false;
  DriverResult result{};
  int64_t milliseconds = 0;
  std::vector<Preload> preloads{};
  bool lists_at_once = false;
  Findings repairs{};                    // of the order
  std::vector<UsedLibrary> libraries{};  // that a program's own may clash with

  Finding fault{};                  // its death, or the clash that it lost
  bool fault_needs_others = false;  // for all that is known, it would not die alone
  std::vector<size_t> rivals{};     // the drivers that it cannot be loaded beside
  // Its plug-ins would run on its rival's code, which no trial is sure to show.
  bool shares_soname = false;
  bool is_adoptable = false;  // of an unregistered driver: the others lose nothing by it
};

// One for each candidate.
using Plan = std::vector<PlanEntry>;

}  // namespace cleat
