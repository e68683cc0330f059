// Repairing a driver whose own libraries the dynamic linker does not give it.
//
// The program's search path cannot be changed once it runs. But a library that is already loaded is
// not sought again, so opening the driver's own copy first has the same effect. One child runs the
// driver with its own folders first, and shows which of its libraries it uses and how well it can
// do. Further children then find the fewest of those that must be preloaded for it to do as well.
// With a compiler's TBB on LD_LIBRARY_PATH, Intel's CPU driver gets its own libtbb.so.12 so.
#pragma once

#include "guard/child/runner.h"
#include "guard/policy/preloading.h"
#include "loader/linker/linker.h"

namespace cleat {

struct FoundPreloads {
  std::vector<Preload> preloads{};  // empty unless a child has shown them to help
  Finding note{};                   // if its own libraries help, and preloading cannot give it them
};

class PreloadFinder {
 public:
  PreloadFinder(ChildRunner& runner, const Host& host)
      : runner_(runner), host_(host), linker_(host.library_folders) {}

  // Starts no child unless the driver's files show that sign.
  FoundPreloads find(const LoadRequest& driver, Grade alone, SignNeeded sign);

 private:
  struct Shadowed {
    std::string own;
    std::string taken;  // in its place
  };

  const std::vector<Shadowed>& shadowed_in(const std::string& folder);
  bool shows(SignNeeded sign, const std::vector<Dependency>& closure, const Strings& folders);

  ChildRunner& runner_;
  const Host& host_;
  Linker linker_;
  std::map<std::string, std::vector<Shadowed>> shadowed_;  // many drivers may share a folder
};

}  // namespace cleat
