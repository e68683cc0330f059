// Which drivers a copy of the program must try, and how far.
#pragma once

#include "rehearsal/check_deaths.h"
#include "rehearsal/plan.h"

namespace cleat {

struct Suspicion {
  void fields(auto& each) { each(death, clue, after_others, with_kernel, is_marked); }

  size_t driver = 0;  // its place in the plan
  // What a child saw. Without that, a copy that gives no verdict clears the driver.
  Finding death{};
  std::string died_in{};  // the call
  Finding clue{};         // why it may die here, and yet work elsewhere
  bool after_others = true;
  bool with_kernel = false;
  bool is_marked = false;
};

// One with neither a death nor a clue clears its driver without any trial.
std::vector<Suspicion> suspicions_of(const Plan& plan, const Host& host,
                                     const std::vector<CheckDeath>& check_deaths);

// Of all the files that a driver loads, those that a program's own may clash with.
std::vector<UsedLibrary> libraries_that_may_clash(const std::string& driver, Strings loaded);

}  // namespace cleat
