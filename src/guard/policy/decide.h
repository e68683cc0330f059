// What happens to a driver that is in doubt.
//
// decide() takes what is known of the driver, and gives the next step: load it, withhold it, or try
// it in a child. The caller carries out a try, adds its outcome to the facts, and asks again. For
// PoCL in a program that holds another LLVM, that goes:
//
//   facts so far                          next step
//   the program has a clashing library    try it beside that library
//   ... and it died there                 seek libraries of its own to preload
//   ... and there are none                try it with RTLD_DEEPBIND
//   ... and that passed                   load it with RTLD_DEEPBIND
//
// tests/unit/policy/decide_test.cpp has a row for every case.
#pragma once

#include <map>

#include "guard/policy/doubt.h"
#include "guard/policy/outcome.h"
#include "loader/loading/record.h"

namespace cleat {

// The ways in which a trial can run the driver. A trial makes each once at most, in this order.
enum class Attempt : uint8_t {
  alone,          // without the other drivers
  like_program,   // with the other drivers
  seek_preloads,  // children look for libraries of its own that help, for Passed::repair
  with_preloads,  // as like_program, with those
  bound_deeply,   // as like_program, with RTLD_DEEPBIND
};

// What the plan says of the driver.
enum class Rehearsed : uint8_t {
  no_known_fault,  // it passed, or was not rehearsed
  died_alone,
  died_beside_others,
  lost_clash,  // to another driver, which was kept
};

struct Facts {
  Doubts doubts{};
  uint64_t now = 0;  // by file_clock()

  // From the plan
  Rehearsed rehearsed = Rehearsed::no_known_fault;
  Finding fault_in_rehearsal{};
  Finding not_registered{};  // set for a driver that nothing registers

  // Under the time limit of clChooseDeviceCLEAT: see choosing.h
  std::optional<int64_t> share_ms{};
  bool has_used_its_share = false;  // by a hang in this start's rehearsal

  // From the cache
  std::vector<Repair> earlier_passes{};  // one for each doubt that a pass answers
  bool has_hung_lately = false;

  // About this program
  bool is_strict = false;              // CLEAT_STRICT
  bool loads_other_drivers = false;    // beside this one
  bool has_loaded_it_already = false;  // by its own dlopen, so it gets no trial
  bool has_preloads = false;           // from the plan, for this driver
  bool can_bind_deeply = false;
  bool exports_compiler = false;  // its executable has an LLVM, a clang or a TBB of its own

  // From this start's trial
  std::map<Attempt, Outcome> outcomes{};
};

struct Load {
  Repair repair{};
  std::string clashing_library{};      // of the program's, which the report names beside a repair
  std::vector<DeviceFault> faults{};   // its devices that are withheld or listed last
  std::optional<Forecast> forecast{};  // in place of the plan's, which shows a fault
};

struct Withhold {
  Finding reason{};
  Finding note{};                       // why it may work in other programs
  std::optional<std::string> output{};  // what it printed in the trial, if the plan shows no fault
};

struct Try {
  Attempt attempt = Attempt::like_program;
  Repair repair{};
  Reach reach = Reach::listing;
  Errors errors = Errors::are_ignored;
  bool every_death_counts = false;      // also one that would be void
  bool comes_late = false;              // once the loaded drivers have listed their devices
  std::optional<int64_t> limit_ms{};    // for each of its steps, in place of the time-out
  std::optional<size_t> only_device{};  // the one that runs the kernel, by its number in the driver
};

// OutOfTime leaves the driver in doubt, for the program's next call.
using NextStep = std::variant<Load, Withhold, Try, OutOfTime>;

NextStep decide(const Facts& facts);

// The outcome on which decide() has loaded or withheld the driver. Null if it needed no trial.
const Outcome* deciding_outcome(const Facts& facts);

}  // namespace cleat
