#pragma once

#include <optional>
#include <string>

namespace cleat {

// A deadline has passed. Nothing is kept of what that has cut short, and no driver is blamed.
struct OutOfTime {
  std::string driver;  // that was being waited for, if any
};

// The result of work that has a deadline: nothing if it has finished.
using Interruption = std::optional<OutOfTime>;

}  // namespace cleat
