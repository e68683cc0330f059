#include "guard/policy/preloading.h"

namespace cleat {

SignNeeded sign_needed(const DriverCondition& driver) {
  if (driver.is_strict) return SignNeeded::never_look;
  const bool has_device = driver.alone == Grade::has_device;
  if (driver.is_dlopen_wrapped || (!has_device && !driver.lacks_hardware)) {
    return SignNeeded::any_own_library;
  }
  if (driver.is_thorough || !has_device) return SignNeeded::shadowed_library;
  // Another good copy is common, as in a conda environment.
  return SignNeeded::shadow_that_lacks_symbol;
}

PreloadNeed need_for(UnaidedCopy copy) {
  if (copy == UnaidedCopy::its_own) return PreloadNeed::none;
  return copy == UnaidedCopy::another ? PreloadNeed::doubtful : PreloadNeed::certain;
}

bool is_worth_comparing(const ChildReport& with_own_libraries) {
  // After a hang in the kernel, each further child would cost a time-out.
  if (with_own_libraries.death && with_own_libraries.death->is_hang()) return false;
  return score_of(with_own_libraries, 0).grade >= Grade::no_device;
}

bool are_own_libraries_better(Score with_them, Score without_them, bool may_fail_later) {
  return may_fail_later ? with_them >= without_them : with_them > without_them;
}

}  // namespace cleat
