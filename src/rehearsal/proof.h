// Suspicion is shared, proof is local. A rehearsal ran in another process, and perhaps at another
// time, so a program gives up a driver only after a copy of that very program has failed on it.
#pragma once

#include "rehearsal/cache.h"
#include "rehearsal/plan.h"

namespace cleat {

struct Suspicion {
  size_t driver = 0;  // its place in the plan
  Finding finding;
  bool after_others = false;
  bool seen_to_die = false;  // by a child. If not, a copy that gives no verdict clears it.
};

// `modules` are this process's.
std::vector<Suspicion> suspicions_of(const Plan& plan, const std::vector<os::Module>& modules);

// Where slow proofs are kept.
struct ProofStore {
  const Cache* cache;
  const Environment& environment;
};

// Upholds or clears each suspicion. To be done before any driver is loaded.
void prove(Plan& plan, const std::vector<Suspicion>& suspicions, ChildRunner& runner,
           const ProofStore& store);

}  // namespace cleat
