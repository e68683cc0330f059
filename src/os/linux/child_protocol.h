// What child.cpp and in_child.cpp agree on.
#pragma once

#include <csignal>

namespace cleat::os {

inline constexpr int inherited_channel = 3;
inline constexpr int interrupt_signal = SIGTERM;

}  // namespace cleat::os
