// The choices that a rehearsal makes while it looks for a load order. rehearsal/ does the
// searching.
//
// Two drivers clash if one of them, the victim, does better alone than beside the other, the
// culprit. Intel's CPU driver fails to load after PoCL, whose older libstdc++ it then gets. Loading
// it first cures that. If no order keeps both alive, the one with the better device is kept.
#pragma once

#include "guard/policy/score.h"
#include "loader/discovery/candidate.h"

namespace cleat {

// Whether to look no further into a death.
// A hang would cost a time-out in every further child. And where Cleat has lost track of the child,
// there is nothing to look into.
bool ends_the_search(const Death& death);

// Whether a driver with no device is taken to lack its hardware, and so is spared a child of its
// own. Most machines have such a driver. `place` is its place in that child.
bool seems_to_lack_hardware(const ChildReport& report, size_t place, bool is_thorough);

// Whether it has done in that child just what it would do alone.
bool was_as_good_as_alone(const ChildReport& report, size_t place);

// Whether it takes a child to find how the driver does alone, given how it did beside the others.
bool needs_child_alone(Grade beside_others, bool counts_as_alone);

struct Clash {
  Grade victim = Grade::dead;      // beside the culprit
  bool failed_in_listing = false;  // and not while it loaded
  bool is_first = false;           // the victim is loaded first as it is
  bool has_been_moved = false;     // once only, so that the search ends
  bool is_strict = false;
};

enum class Remedy : uint8_t {
  load_first,  // the victim
  list_first,  // and also list its devices before the next driver is opened
  drop_one,    // of the two
};

// To be tried in this order, until one works.
std::vector<Remedy> remedies_for(const Clash& clash);

// One of two drivers that cannot share a process.
struct Rival {
  size_t number = 0;  // in the order found
  const Candidate& candidate;
  const DriverResult& alone;
};

bool is_kept_over(const Rival& one, const Rival& other);
Finding fault_of_loser(const Rival& loser, const Rival& kept);

// A driver that makes its libraries global as it loads would have the symbols of later drivers
// bound to them, which may show only in a build. So it goes last, unless that makes any driver do
// worse.
bool is_to_be_loaded_last(const DriverRun& run, bool has_been_moved, bool is_strict);

}  // namespace cleat
