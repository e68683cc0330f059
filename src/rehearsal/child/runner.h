// Trying drivers outside the application.
#pragma once

#include <functional>
#include <memory>

#include "rehearsal/child/record_reader.h"
#include "settings/host.h"

namespace cleat {

struct TrialOptions {
  Kernels kernels = Kernels::none;
  size_t first_device = 0;
  Strings folders_first{};           // go to the front of the child's library search path
  bool in_copy = false;              // of this process, in place of a child
  std::vector<int64_t> limits_ms{};  // for each driver, if less than the time-out is allowed
};

// For each driver's library, the files that children loaded for it. What they had before any
// driver is under the empty name.
struct LibrariesSeen {
  std::map<std::string, Strings> while_loading;
  std::map<std::string, Strings> with_kernel;
};

class ChildRunner {
 public:
  virtual ~ChildRunner() = default;

  // A trial that could not start has no death, and no outcome that is finished.
  virtual Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) = 0;

  // Why children cannot be started. From then on their trials come back empty.
  Finding unavailable;
  LibrariesSeen libraries_seen;
  // Work for this process to do while the next trial runs.
  std::function<void()> meanwhile;
};

// Told the name of a driver that is taking long.
using OnWait = std::function<void(const std::string& driver)>;

std::unique_ptr<ChildRunner> make_process_runner(const Settings& settings, const Host& host,
                                                 OnWait on_wait);

}  // namespace cleat
