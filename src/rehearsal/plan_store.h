// The plan, kept in the cache for every program of the user.
#pragma once

#include "rehearsal/cache.h"
#include "rehearsal/watched_file.h"

namespace cleat {

struct StoredPlan {
  void fields(auto& each) { each(made_at, files, drivers); }

  uint64_t made_at = 0;
  PlanFiles files;
  std::vector<DriverPlan> drivers;
};

class PlanStore {
 public:
  PlanStore(Cache& cache, const Inputs& inputs);
  ~PlanStore() { cache_.folder.unlock(); }

  // True if `plan` was replaced from the cache, perhaps after waiting for another process.
  // Otherwise this process is to rehearse. Without `use`, it only finds where to write.
  bool find(Plan& plan, bool use);
  void write(Plan& plan, PlanFiles files);

 private:
  bool read(Plan& plan, bool use);

  Cache& cache_;
  const Inputs& inputs_;
  const std::string key_;
  std::string name_;
};

}  // namespace cleat
