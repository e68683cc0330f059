// Trying drivers outside the program.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "guard/child/protocol.h"
#include "guard/child/report.h"
#include "loader/discovery/inputs.h"
#include "loader/guard.h"

namespace cleat {

struct ChildOptions {
  KernelRequest kernels{};
  Strings folders_first{};    // go to the front of the child's library search path
  bool is_rehearsal = false;  // so it also asks what only the plan has a use for
  std::vector<HostLibrary> host_libraries{};
  bool binds_at_once = true;
  bool keeps_descriptors = false;         // the program's inheritable ones
  std::map<size_t, int64_t> limits_ms{};  // by driver, if less than the time-out is allowed
  int64_t exit_limit_ms = 0;              // how long the child may take to exit, if that matters
};

inline constexpr KernelRequest kernels_of_all{KernelRequest::every_driver};

// For each driver's library, the files that children loaded for it. What they had before any
// driver is under the empty name.
struct LibrariesSeen {
  std::map<std::string, Strings> while_loading;
  std::map<std::string, Strings> with_kernel;
};

class ChildRunner {
 public:
  virtual ~ChildRunner() = default;

  // A child that could not start has no death, and no driver that has finished.
  virtual ChildReport run(const std::vector<LoadRequest>& drivers, const ChildOptions& options) = 0;

  // From then on, reports come back empty.
  bool has_stopped() const { return unavailable || interruption; }

  // Of a caller's time limit, for each step of a driver's. It stands in for the time-out.
  std::optional<int64_t> share_ms;
  Finding unavailable;               // why children cannot be started
  Interruption interruption;         // set once the deadline has passed
  bool switches_caches_off = false;  // the drivers' caches of compiled kernels
  LibrariesSeen libraries_seen;
  // Called many times a second while a child runs.
  std::function<void()> meanwhile;
};

std::unique_ptr<ChildRunner> make_process_runner(const Inputs& inputs, os::Deadline deadline,
                                                 guard::OnWait on_wait);

}  // namespace cleat
