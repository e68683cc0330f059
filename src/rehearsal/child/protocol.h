// What the application asks of a child, and the records with which the child answers.
#pragma once

#include "driver/load_request.h"

namespace cleat {

struct Request {
  void fields(auto& each) { each(drivers, options, with_kernel, first_device); }

  std::vector<LoadRequest> drivers;
  LoadOptions options;
  bool with_kernel = false;  // run a kernel on each device, after all drivers have loaded
  size_t first_device = 0;   // counted across the drivers
};

// A record is one archive field: this letter, then its contents.
enum class Record : char {
  hello = 'h',     // Cleat's version
  driver = 'b',    // encode(index): loading begins
  call = 'c',      // the name of the call about to be made
  module = 'm',    // the path of a library that has appeared
  loaded = 'l',    // encode(failure, platforms)
  device = 'd',    // encode(driver, platform, device, number): a test kernel begins
  checked = 'k',   // encode(fault)
  exit = 'x',      // the status, in decimal
  crash = 's',     // the signal or exception, in decimal
  vanished = 'v',  // it exited, and the status is not known
  done = 'z',
};

// The child writes this to its output before each driver and device, to mark whose words follow.
inline constexpr char output_mark = '\x1E';

// What a child or a copy does.
void serve(const Request& request);
// The child's whole life. Returns only if this process is not a child.
void run_if_child(int count, char** arguments);

}  // namespace cleat
