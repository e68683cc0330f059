// Waits for a child, and decides when it has hung.
//
// The limit is for each phase, and not for the whole child: one library of the program's, one step
// of a driver's, or one kernel. So four drivers that each take 8 s to load are all healthy under a
// time-out of 10 s. Time in which either process was stopped, as by Ctrl-Z, does not count.
#pragma once

#include "guard/child/runner.h"
#include "guard/os/child.h"

namespace cleat {

struct WaitTerms {
  int64_t timeout_ms = 0;           // for one phase
  std::optional<int64_t> share_ms;  // as in ChildRunner
  os::Deadline deadline;  // for everything. If it passes, the report has only an interruption
  const guard::OnWait& on_wait;
  const std::function<void()>& meanwhile;
};

// Fails if the child never answered.
Result<ChildReport> wait_for_child(os::Child& child, const Request& request,
                                   const ChildOptions& options, const WaitTerms& terms);

}  // namespace cleat
