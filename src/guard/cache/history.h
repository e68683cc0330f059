// What earlier starts have left in the cache about drivers: doubts, passes, hangs and endings.
//
// This file only reads and writes them. policy/keeping.h and policy/endings.h decide what is kept.
// A doubt is about a driver, and may hold for every program. A pass answers one doubt for one
// program. So if GIMP's trial of PoCL passes, GIMP's next start finds that pass and starts no
// child, while Krita, which has other libraries, gets a trial of its own.
#pragma once

#include "guard/cache/cache.h"
#include "guard/child/protocol.h"
#include "guard/policy/doubt.h"
#include "guard/policy/endings.h"
#include "guard/policy/outcome.h"
#include "guard/policy/plan.h"
#include "loader/discovery/inputs.h"

namespace cleat {

// Sweeps up the markers that programs have left, and keeps the doubts that follow.
Endings update_endings(Cache& cache);

// Also those of other container images, whose drivers have the same paths and other files.
Doubts recall_doubts(Cache& cache);
void keep_doubts(Cache& cache, Doubts doubts);
// Adds one to those.
void keep_doubt(Cache& cache, Doubt doubt);
bool is_about(const Doubt& doubt, const Candidate& driver);

// For a failure's doubt: if one of these changes, the driver may have been mended. It has been seen
// to load `loaded`.
std::vector<WatchedFile> files_behind(const std::string& library, const PlanEntry& entry,
                                      Strings loaded);

// Why children did not start, if that cause is likely to last: one never said a word, or the system
// refused it. Until this expires, none is started.
Finding recall_why_no_child(Cache& cache, const Host& host);
void keep_why_no_child(Cache& cache, const Host& host, const Finding& reason);

// One driver's passes and hangs, as this program sees them.
class DriverHistory {
 public:
  DriverHistory(Cache& cache, const Inputs& inputs, const Candidate& driver, const PlanEntry& entry,
                std::vector<HostLibrary> clashing)
      : cache_(cache),
        inputs_(inputs),
        driver_(driver),
        entry_(entry),
        clashing_(std::move(clashing)) {}

  std::optional<Repair> recall_pass(const Doubt& doubt);
  void keep_pass(const Doubt& doubt, const Repair& repair, int64_t seconds);

  // A hang within a share of one program's time limit may be mere slowness, and so counts only for
  // programs that give it the same share.
  bool has_hung_lately(std::optional<int64_t> share_ms);
  void note_hang(std::optional<int64_t> share_ms);

 private:
  Cache::Key pass_key(const Doubt& doubt) const;
  Cache::Key hang_key(std::optional<int64_t> share_ms) const;

  Cache& cache_;
  const Inputs& inputs_;
  const Candidate& driver_;
  const PlanEntry& entry_;
  std::vector<HostLibrary> clashing_;  // the program's libraries that may clash with the driver
};

}  // namespace cleat
