// Signs, in the names of libraries, that a driver may clash with the program.
//
// The rehearsal runs without the program's libraries, and a trial at every start would be too slow.
// So this compares the libraries that the plan says a driver uses with those that the program
// holds. There are two signs: another version of a compiler or thread pool whose symbols are
// global, and another copy of a library that the driver ships, or on Windows of any that it loads.
// A program with libLLVM-14, beside a PoCL that uses libLLVM-15, shows the first. A sign is only a
// doubt, and a trial decides.
#pragma once

#include "guard/child/protocol.h"
#include "guard/policy/by_plan.h"
#include "loader/settings/host.h"

namespace cleat {

// Of all the files that a driver loads, those that a program's own may clash with.
std::vector<UsedLibrary> libraries_that_may_clash(const std::string& driver, Strings loaded);

struct LibraryClash {
  ClashSign sign{};
  std::vector<HostLibrary> libraries{};  // of the program's
};

// Calls the dynamic linker, and reads no file unless it finds a clash.
class ClashFinder {
 public:
  explicit ClashFinder(const Host& host) : host_(host) {}

  LibraryClash clash_for(const PlanEntry& driver);

 private:
  // A compiler or thread pool of the program's, which a driver's symbols would be bound to.
  struct Exported {
    const os::Module* module;
    LibraryKind kind;
  };

  const std::vector<Exported>& exported();
  void add_other_versions(LibraryClash& clash, const PlanEntry& driver);
  void add_other_copies(LibraryClash& clash, const PlanEntry& driver) const;

  const Host& host_;
  std::optional<std::vector<Exported>> exported_;
};

}  // namespace cleat
