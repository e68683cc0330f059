// A doubt is a reason to try a driver in a child before the program loads it. It is never a reason
// to withhold the driver: only that trial can be.
//
// Each source of doubt has a type. Say a program crashes while acme.icd loads. The next start finds
// an EndedInDriver in the cache, and tries acme. If acme dies there too, a Failed takes that
// doubt's place, and every later start tries acme again until it passes.
#pragma once

#include <algorithm>
#include <variant>

#include "guard/account.h"
#include "guard/os/watched_file.h"

namespace cleat {

// How far a trial takes the driver. Each goes further than the one before.
enum class Reach : uint8_t {
  listing,                  // of its devices
  kernel,                   // on each of them
  kernel_with_newer_queue,  // made by clCreateCommandQueueWithProperties
};

// Of a doubt that the cache keeps: which driver it is about, and which programs have it.
struct DoubtScope {
  void fields(auto& each) { each(library, files, program); }
  bool is_for_all_programs() const { return program.empty(); }

  std::string library{};
  std::vector<WatchedFile> files{};  // if one of these changes, the doubt is gone
  std::string program{};             // the executable's file name
};

// The plan says that it died in the rehearsal, or lost a clash with another driver there.
struct DiedInRehearsal {
  void fields(auto& /*each*/) {}
};

// The program holds a library that may take the place of one of the driver's.
struct ClashingLibrary {
  void fields(auto& each) { each(note, reach); }

  Finding note{};  // its first fact is the program's library
  Reach reach = Reach::listing;
};

// A program ended inside the driver. It may have crashed, or the user may have pressed Ctrl-C.
struct EndedInDriver {
  void fields(auto& each) { each(scope, reach, is_second_in_a_row, since); }

  DoubtScope scope{};
  Reach reach = Reach::listing;
  bool is_second_in_a_row = false;  // or a later one
  uint64_t since = 0;  // of the first in that row. A pass answers the others, and no later row
};

// The driver failed a check, or the trial after an ending, or passed that only with a repair.
struct Failed {
  void fields(auto& each) {
    each(scope, reach, followed_two_endings, since, may_repair, note, withheld);
  }

  DoubtScope scope{};
  Reach reach = Reach::listing;
  bool followed_two_endings = false;
  uint64_t since = 0;  // tells one failure from the next, so that an old pass does not answer it
  bool may_repair = false;
  Finding note{};
  Withheld withheld{};  // by the latest trial, for other programs' reports
};

// It is to be loaded after the others have listed their devices, which no rehearsal has tried.
struct LoadedLate {
  void fields(auto& /*each*/) {}
};

// The program has called clChooseDeviceCLEAT, and this is one of the driver's devices.
struct DeviceAskedFor {
  void fields(auto& each) { each(device, number); }

  std::string device{};  // any text that tells it from another in that place
  size_t number = 0;     // among the driver's
};

using Doubt = std::variant<DiedInRehearsal, ClashingLibrary, EndedInDriver, Failed, LoadedLate,
                           DeviceAskedFor>;
using Doubts = std::vector<Doubt>;

template <class Kind>
bool is_a(const Doubt& doubt) {
  return std::holds_alternative<Kind>(doubt);
}

template <class Kind>
bool has_a(const Doubts& doubts) {
  return std::ranges::any_of(doubts, is_a<Kind>);
}

// Null for a kind that the cache does not keep.
const DoubtScope* scope_of(const Doubt& doubt);
Reach reach_of(const Doubt& doubt);
// Why the driver may die in this program, and yet work in others. Nothing if no reason is known.
Finding note_of(const Doubt& doubt);
bool allows_repair(const Doubt& doubt);
// Whether this very program has ended inside the driver.
bool comes_of_own_ending(const Doubt& doubt);
bool comes_of_two_endings(const Doubt& doubt);
// A void death is a guess, and two endings of the program itself are better evidence. They count
// for a time only, since they may have been Ctrl-C. `now` is by file_clock().
bool makes_every_death_count(const Doubt& doubt, uint64_t now);

// What a pass must have shown to answer the doubt, as text for the key of that pass in the cache.
std::string question_of(const Doubt& doubt);

// For the list in the cache, which has the latest first.

// In place of an earlier doubt of the same kind and scope.
void add_doubt(Doubts& kept, Doubt doubt);
// An ending's doubt is spent when its trial starts, so that a program which is ended during that
// trial does not meet it again. Other kinds stay.
void spend_endings(Doubts& kept, const Doubts& being_tried);

}  // namespace cleat
