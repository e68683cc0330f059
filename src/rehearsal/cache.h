// The plan, kept on this machine for every program of the user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/private_folder.h"
#include "rehearsal/child/runner.h"
#include "rehearsal/plan.h"
#include "rehearsal/watched_file.h"

namespace cleat {

struct StoredPlan {
  void fields(auto& each) { each(key, memory_limit, witnesses, verdicts); }

  std::string key;
  std::string memory_limit;
  std::vector<Witness> witnesses;
  std::vector<Verdict> verdicts;
};

std::string write_stored_plan(const StoredPlan& stored);
std::optional<StoredPlan> parse_stored_plan(std::string_view bytes);

class PlanCache {
 public:
  PlanCache(const Survey& survey, Findings& findings);

  // True if `plan` was replaced from the cache, perhaps after waiting for another process.
  // Otherwise this process is the one to rehearse, until the cache object ends.
  bool read_or_take_turn(Plan& plan);
  void write(Plan& plan, const LibrariesSeen& libraries);

 private:
  bool read(Plan& plan) const;
  void prune() const;

  const Survey& survey_;
  std::string key_;
  std::string name_;
  std::optional<os::PrivateFolder> folder_;
};

}  // namespace cleat
