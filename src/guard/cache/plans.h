// The plan in the cache, and what it is keyed by.
//
// One plan should serve as many programs as it can, and never one whose drivers would behave
// otherwise. So the key has what steers the drivers, such as their variables and the rules, and
// nothing of the program. Of LD_LIBRARY_PATH, only the files that it gives the drivers count. Two
// programs with different search paths share a plan, until one of them brings a libtbb.so.12 that a
// driver would take.
#pragma once

#include "guard/cache/cache.h"
#include "guard/policy/plan.h"
#include "loader/discovery/inputs.h"

namespace cleat {

struct StoredPlan {
  void fields(auto& each) { each(is_from_lasting_folder, sought, on_path, drivers); }

  bool is_from_lasting_folder = false;  // and so may be months old
  Strings sought;                       // the names of the drivers' libraries
  Strings on_path;                      // what the program's search path has of them
  Plan drivers;
};

// The cached plan, as keyed for one program.
class PlanCache {
 public:
  // A plan in which a driver has used up its share of a time limit is only for programs that give
  // the same share.
  PlanCache(Cache& cache, const Inputs& inputs, std::optional<int64_t> share_ms = {});

  std::optional<StoredPlan> recall();
  // False if the runtime folder could not be written.
  bool keep(const StoredPlan& plan, const std::vector<WatchedFile>& files);
  void forget(Cache::Folder folder);
  Interruption await_turn(os::Deadline deadline) {
    return cache_.await_turn(first_key(Cache::Folder::runtime), deadline);
  }

  // Under on-crash, a start that found no device leaves a note, which asks the next for a plan.
  void note_empty_start();
  bool has_empty_start();
  // If no plan comes of it, further notes are ignored for a while. False if that cannot be written.
  bool spend_empty_start();

  // Of the plan that was last recalled or kept.
  const std::string& file() const { return file_; }

 private:
  Cache::Key empty_start_key() const { return {Cache::Kind::empty_start, set_up_}; }
  Cache::Key first_key(Cache::Folder folder);
  // The key of this program's plan, and what is there.
  std::pair<Cache::Key, std::optional<Cache::Entry<StoredPlan>>> look_up(Cache::Folder folder);

  Cache& cache_;
  const Inputs& inputs_;
  const std::string set_up_;
  std::optional<std::string> hardware_;
  std::string file_;
};

}  // namespace cleat
