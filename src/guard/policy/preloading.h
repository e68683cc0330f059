// When to look for preloads, and when to use them. rehearsal/preloads.h does the looking.
//
// A driver often ships libraries of its own. A copy on LD_LIBRARY_PATH can shadow one of them, and
// so break the driver. But such a copy may also be a good one that the user has chosen. So Cleat
// looks only where there is a sign of trouble, and preloads only what a child has shown to help.
#pragma once

#include "guard/policy/score.h"

namespace cleat {

struct DriverCondition {
  Grade alone = Grade::has_device;
  bool lacks_hardware = false;  // as far as can be told, which would explain its having no device
  bool is_dlopen_wrapped =
      false;                 // by a tool, which hides the driver's own folders from its dlopen
  bool is_thorough = false;  // in a check, or after a kernel has failed
  bool is_strict = false;
};

// What the driver's files must show before a child is spent on it.
enum class SignNeeded : uint8_t {
  never_look,
  any_own_library,
  shadowed_library,
  shadow_that_lacks_symbol,
};

SignNeeded sign_needed(const DriverCondition& driver);

// Of one library that the driver takes from its own folders when those come first.
enum class PreloadNeed : uint8_t {
  none,      // the driver gets this copy anyway
  doubtful,  // another copy wins, which may be a deliberate and working override
  certain,   // no copy is found, or the one that wins lacks a symbol
};

// What the driver gets for that library's name without help.
enum class UnaidedCopy : uint8_t { its_own, none, another, another_that_lacks_symbol };

PreloadNeed need_for(UnaidedCopy copy);

// Of a child in which the driver's own folders came first.
bool is_worth_comparing(const ChildReport& with_own_libraries);

// `may_fail_later` is for what a child cannot show: a lazily bound call that the test kernel does
// not make, and a wrapper of dlopen that is linked into the program.
bool are_own_libraries_better(Score with_them, Score without_them, bool may_fail_later);

}  // namespace cleat
