// The plan, kept on this machine for every program of the user.
#pragma once

#include "os/private_folder.h"
#include "rehearsal/child/runner.h"
#include "rehearsal/plan.h"
#include "rehearsal/watched_file.h"

namespace cleat {

struct StoredPlan {
  void fields(auto& each) { each(key, memory_limit, watched, drivers); }

  std::string key;
  std::string memory_limit;
  std::vector<WatchedFile> watched;
  std::vector<DriverPlan> drivers;
};

std::string write_stored_plan(const StoredPlan& stored);
std::optional<StoredPlan> parse_stored_plan(std::string_view bytes);

class PlanCache {
 public:
  PlanCache(const Inputs& inputs, Findings& findings);

  // True if `plan` was replaced from the cache, perhaps after waiting for another process.
  // Otherwise this process is the one to rehearse, until the cache object ends.
  bool read_or_lock(Plan& plan);
  void write(Plan& plan, const LibrariesSeen& libraries);

 private:
  bool read(Plan& plan) const;
  void prune() const;

  const Inputs& inputs_;
  std::string key_;
  std::string name_;
  std::optional<os::PrivateFolder> folder_;
};

}  // namespace cleat
