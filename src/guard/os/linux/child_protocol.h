// What the two sides of a child agree on.
#pragma once

#include <csignal>
#include <string_view>

#include "guard/os/child.h"

namespace cleat::os {

inline constexpr int interrupt_signal = SIGTERM;
inline constexpr int lost_status = 213;
// In child_variable: a developer has started it, and nobody reads its records.
inline constexpr std::string_view started_by_hand = "by-hand";

// No fault of a driver's raises these. A trap is not among them, since no debugger follows a child.
inline ChildEnd end_by_signal(int number) {
  const bool is_from_outside = number == SIGKILL || number == SIGTERM || number == SIGINT ||
                               number == SIGHUP || number == SIGQUIT || number == SIGSYS;
  return {is_from_outside ? ChildEnd::Kind::killed : ChildEnd::Kind::crash, number};
}

}  // namespace cleat::os
