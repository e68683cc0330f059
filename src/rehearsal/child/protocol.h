// What the application asks of a child, and the records with which the child answers.
#pragma once

#include "driver/load_request.h"

namespace cleat {

// Whose devices run a kernel, after all drivers have loaded.
enum class Kernels : uint8_t { none, of_last_driver, of_all };

struct Request {
  void fields(auto& each) {
    each(drivers, options, kernels, first_device, loads_all_first, identifies);
  }

  std::vector<LoadRequest> drivers;
  LoadOptions options;
  Kernels kernels = Kernels::none;
  size_t first_device = 0;  // counted across those drivers
  // Lists no device until every driver has loaded, as a program does. The planner does without,
  // since it needs each driver's fate to rest on the earlier ones alone.
  bool loads_all_first = false;
  // Last of all, asks the rarer questions. A death there is held against no driver.
  bool identifies = false;
};

// A record is one archive field: this letter, then its contents.
enum class Record : char {
  hello = 'h',        // Cleat's version
  driver = 'b',       // encode(index): loading begins
  call = 'c',         // the name of the call about to be made
  module = 'm',       // the path of a library that has appeared
  listing = 'i',      // encode(index): the listing of its devices begins
  global = 'g',       // loading it has made a library global
  loaded = 'l',       // encode(failure, notes, platforms)
  device = 'd',       // encode(driver, platform, device, number): a test kernel begins
  checked = 'k',      // encode(fault)
  identifying = 'y',  // encode(index): the rarer questions begin
  identified = 'n',   // encode(platforms)
  exit = 'x',         // the status, in decimal
  crash = 's',        // the signal or exception, in decimal
  vanished = 'v',     // it exited, and the status is not known
  done = 'z',
};

// The child writes this to its output before each driver and device, to mark whose words follow.
inline constexpr char output_mark = '\x1E';

// What a child or a copy does.
void serve(const Request& request);
// The child's whole life. Returns only if this process is not a child.
void run_if_child(int count, char** arguments);

}  // namespace cleat
