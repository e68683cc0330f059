// Which of the program's libraries a trial's child is given.
//
// Opening a library runs its constructors, which may empty a log or write a PID file. So a child
// gets only those that take the place of something that the driver uses:
//
//   by name     the driver needs libtbb.so.12, and the program holds another file of that name
//   by kind     the program holds another version of the driver's LLVM, clang or TBB (clashes.h)
//   by symbol   the program's libcodec exports a function that one of the driver's libraries has
//
// The last goes by thousands of names and has false alarms, so it waits until the program has ended
// inside the driver. A driver may open more libraries as it runs, so each child can add to the
// list.
#pragma once

#include "guard/child/program.h"

namespace cleat {

class GivenLibraries {
 public:
  enum class BySymbol : uint8_t { no, yes };

  // Begins with the clashing ones, and those in place of the libraries that the driver links.
  GivenLibraries(const Program& program, const Host& host, std::string driver,
                 const std::vector<HostLibrary>& clashing, BySymbol by_symbol);

  // For a driver that it clashes with, which may be unable to load beside the program's libraries.
  void add_for_rival(const std::string& rival, const Host& host);
  // Goes by what the driver has loaded or sought in a child. True if that child lacked one.
  bool add_for(const DriverRun& run);
  // For one that has ended a child by itself.
  void leave_out(const std::string& path) { left_out_.push_back(path); }

  // With the libraries that they need, in the order in which a child is to open them.
  std::vector<HostLibrary> in_order() const;

 private:
  void add_in_place_of(const Strings& libraries);
  void add_by_name(const std::string& library);
  void add_by_symbol();

  const Program& program_;
  const std::string driver_;
  const BySymbol by_symbol_;
  Strings used_;  // by the driver: the path of each library, or its name if there was no file
  Strings given_;
  Strings left_out_;
};

}  // namespace cleat
