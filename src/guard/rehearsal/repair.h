// Repairing a driver whose own libraries the dynamic linker does not give it.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/score.h"
#include "loader/linker/linker.h"

namespace cleat {

class LibraryRepair {
 public:
  // Unless it is `thorough`, it builds no kernel for a driver that shows no sign of a fault.
  LibraryRepair(ChildRunner& runner, const Host& host, bool thorough)
      : runner_(runner), host_(host), thorough_(thorough), linker_(host.library_folders) {}

  // `alone` is how the driver does by itself. Returns true if a child has shown that preloads help,
  // which `request` then has; a fault that they cannot cure leaves a note instead. A driver that
  // has a device, or `seems_sound` without one, costs a child only if a library of its is shadowed.
  bool attempt(Grade alone, bool seems_sound, LoadRequest& request, Findings& notes);

 private:
  // The driver's own copy of a library, and the one that it would get.
  using Shadowed = std::pair<std::string, std::string>;
  const std::vector<Shadowed>& shadowed_in(const std::string& folder);
  bool has_harmful_shadow(const std::vector<Dependency>& closure, const Strings& folders,
                          bool has_device);

  ChildRunner& runner_;
  const Host& host_;
  const bool thorough_;
  Linker linker_;
  std::map<std::string, std::vector<Shadowed>> shadowed_;  // many drivers may share a folder
};

}  // namespace cleat
