// Trying drivers outside the application.
#pragma once

#include <functional>
#include <memory>

#include "rehearsal/child/record_reader.h"
#include "settings/host.h"

namespace cleat {

struct TrialOptions {
  bool with_kernel = false;
  size_t first_device = 0;
  Strings folders_first{};  // go to the front of the child's library search path
};

class ChildRunner {
 public:
  virtual ~ChildRunner() = default;

  // A death in the result has happened twice, unless it is a hang.
  virtual Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options) = 0;
  // Starts the child of a later run({driver}) now, to work beside the next one.
  virtual void start_ahead(const LoadRequest& /*driver*/) {}

  // Why children cannot be started. From then on trials come back empty, and mean nothing.
  Finding unavailable;
  // For each driver's library, the files that children loaded for it. What they had before any
  // driver is under the empty name.
  std::map<std::string, Strings> libraries_seen;
};

// Told the name of a driver that is taking long.
using OnWait = std::function<void(const std::string& driver)>;

std::unique_ptr<ChildRunner> make_process_runner(const Settings& settings, const Host& host,
                                                 OnWait on_wait);

}  // namespace cleat
