// Runs children and waits for them.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "discovery/inputs.h"
#include "rehearsal/child/record_reader.h"
#include "rehearsal/plan.h"
#include "rehearsal/watched_file.h"

namespace cleat {

struct TrialOptions {
  bool with_kernel = false;
  size_t first_device = 0;
  Strings folders_first{};  // go to the front of the child's library search path
};

class ChildRunner {
 public:
  ChildRunner(const Inputs& inputs, OnWait on_wait)
      : inputs_(inputs), on_wait_(std::move(on_wait)) {}

  // A death in the result has happened twice, unless it is a hang.
  Trial run(const std::vector<LoadRequest>& drivers, const TrialOptions& options = {});

  // Starts the child of a later run({driver}) now, to work beside the next one.
  void start_ahead(const LoadRequest& driver);

  // Why children cannot be started. From then on trials come back empty, and mean nothing.
  const Finding& unavailable() const { return unavailable_; }
  const LibrariesSeen& libraries_seen() const { return libraries_seen_; }
  const Inputs& inputs() const { return inputs_; }

 private:
  std::unique_ptr<os::Child> start(const std::vector<LoadRequest>& drivers,
                                   const TrialOptions& options);
  Result<Trial> watch_to_end(os::Child& child, const std::vector<LoadRequest>& drivers) const;

  const Inputs& inputs_;
  OnWait on_wait_;
  Finding unavailable_;
  LibrariesSeen libraries_seen_;
  std::vector<std::pair<std::string, std::unique_ptr<os::Child>>> started_ahead_;  // by request
};

// How far a driver got. A higher score is better.
struct Score {
  enum class Grade : uint8_t { dead, failed, no_device, has_device };
  // NOLINTNEXTLINE(modernize-use-nullptr): clang-tidy 14 misreads the defaulted comparison
  auto operator<=>(const Score&) const = default;
  bool has_device() const { return grade == Grade::has_device; }

  Grade grade = Grade::dead;
  size_t kernel_progress = 0;
};

Score score_of(const Trial& trial, size_t driver);

}  // namespace cleat
