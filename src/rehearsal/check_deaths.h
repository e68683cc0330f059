// The drivers that died in a check. They are suspects for all of the user's programs, whatever
// plans those have, until their files change or a later check passes.
#pragma once

#include "rehearsal/cache.h"
#include "rehearsal/watched_file.h"

namespace cleat {

struct CheckDeath {
  void fields(auto& each) { each(library, files, death, works_alone, in_kernel); }

  std::string library;
  std::vector<WatchedFile> files;
  Finding death;
  bool works_alone = false;
  bool in_kernel = false;
};

// Those whose files are unchanged.
std::vector<CheckDeath> read_check_deaths(const Cache& cache);
// Replaces what is known of the drivers that `checked` has tried. `seen` says what their files are.
void record_check_deaths(const Cache& cache, const Plan& checked, const LibrariesSeen& seen);

}  // namespace cleat
