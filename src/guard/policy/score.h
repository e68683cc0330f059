// How far a driver got in a child, so that two ways of loading it can be compared.
#pragma once

#include "guard/child/report.h"

namespace cleat {

// The worst first.
enum class Grade : uint8_t { dead, failed, no_device, has_device };

// A higher one is better.
struct Score {
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison
  auto operator<=>(const Score&) const = default;

  Grade grade = Grade::dead;
  size_t kernel_progress = 0;
};

// `place` is the driver's among those of the child.
Score score_of(const ChildReport& report, size_t place);

}  // namespace cleat
