// What the program asks of a child, and the records with which that answers.
#pragma once

#include "loader/driver/load_sequence.h"

namespace cleat {

// Whose devices run the test kernel, after the load sequence.
struct KernelRequest {
  static constexpr size_t every_driver = SIZE_MAX;
  static constexpr size_t no_driver = SIZE_MAX - 1;
  void fields(auto& each) { each(driver, first_device, newer_queue_call, only_first); }
  bool is_wanted() const { return driver != no_driver; }

  size_t driver = no_driver;
  size_t first_device = 0;        // counted across those drivers
  bool newer_queue_call = false;  // clCreateCommandQueueWithProperties
  bool only_first = false;
};

// One of the program's libraries, for a child to load before any driver.
struct HostLibrary {
  bool operator==(const HostLibrary&) const = default;
  void fields(auto& each) { each(path, is_global); }

  std::string path;
  bool is_global = false;
};

struct Request {
  void fields(auto& each) { each(sequence, kernels, host_libraries, keeps_descriptors); }

  LoadSequence sequence;
  KernelRequest kernels;
  std::vector<HostLibrary> host_libraries;
  bool keeps_descriptors = false;
};

// A record is one archive field: this letter, then its contents.
enum class Record : char {
  hello = 'h',    // Cleat's version
  host = 'p',     // the next of the program's libraries is about to be loaded
  step = 'b',     // the next step of the sequence begins
  call = 'c',     // the name of the call about to be made
  module = 'm',   // the path of a library that has appeared
  global = 'g',   // the step has made a library global
  reentry = 'r',  // the step has called one of Cleat's own exports
  result = 'l',   // encode(failure, notes, platforms), after describing and after identifying
  device = 'd',   // encode(driver, platform, device, number): a test kernel begins
  checked = 'k',  // encode(KernelResult)
  exit = 'x',     // the status, in decimal
  site = 'w',     // the path of the library whose code has crashed
  crash = 's',    // the signal or exception, in decimal
  killed = 'o',   // the signal, in decimal
  done = 'z',
};

// Written to the output before each step and kernel, to mark whose words follow.
inline constexpr char output_mark = '\x1E';

// The child's whole life. Returns only if this process is not a child.
void run_if_child(int count, char** arguments);

}  // namespace cleat
