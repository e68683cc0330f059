// Suspicion is shared, proof is local. A rehearsal ran in another process, and perhaps at another
// time, so a program gives up a driver only after a copy of that very program has failed on it.
#pragma once

#include "rehearsal/suspicion.h"

namespace cleat {

struct ProofContext {
  const Cache* cache;  // for slow proofs
  const Environment& environment;
  std::function<bool()> may_bind_deeply;  // slow, and so asked only after a failure
};

// Upholds, repairs or clears each suspicion. To be done before any driver is loaded.
void prove(Plan& plan, const std::vector<Suspicion>& suspicions, ChildRunner& runner,
           const ProofContext& context);

}  // namespace cleat
