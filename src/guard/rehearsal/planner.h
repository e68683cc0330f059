// The rehearsal: finding an order, and repairs, with which the drivers load together.
//
// A child loads and lists all the drivers in the order found. If all is well, that one child is the
// whole rehearsal. Otherwise one thing is changed, and a child tries the new order:
//
//   a driver died                          deaths.h
//   a driver has no device, or an error    alone.h, and then order.h if it does better alone
//   a driver made its libraries global     order.h
//
// Every change takes a driver out or uses up one of its remedies, so this ends. The last child has
// then run just what the program will. Unregistered drivers are tried after that, in adoption.h.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/plan.h"

namespace cleat {

// If the runner stops, what was established before that stands, and the other drivers stay
// unrehearsed. A thorough rehearsal also tries alone every driver that has no device, and builds a
// kernel for each whose libraries are shadowed.
Plan rehearse(ChildRunner& runner, const Inputs& inputs, bool thorough = false);

}  // namespace cleat
