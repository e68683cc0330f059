// What came of running a load sequence in a child.
#pragma once

#include "base/out_of_time.h"
#include "loader/driver/load_request.h"
#include "loader/driver/result.h"

namespace cleat {

// What one of the drivers did there.
struct DriverRun {
  bool finished = false;  // the driver got through its listing, with or without a failure
  DriverResult result;
  Strings libraries;          // that first appeared during its steps
  bool makes_global = false;  // one of its libraries, before it was asked for devices
  Strings missed_symbols;     // that it, or one of its libraries, sought in vain
  Strings missed_libraries;   // likewise
  bool called_loader = false;
  size_t kernel_calls = 0;
  int64_t milliseconds = 0;  // of its loading and listing
};

struct DevicePlace {
  size_t platform = 0;
  size_t device = 0;
  size_t number = 0;  // as in KernelRequest::first_device
};

struct Death {
  enum class Kind : uint8_t {
    crash,  // or an exit, or an exception
    hang,
    killed,  // from outside
    lost,    // Cleat lost track of the child, and there is no finding
  };
  bool is_hang() const { return kind == Kind::hang; }

  size_t driver = 0;
  Kind kind = Kind::crash;
  Finding finding{};
  Stage stage = Stage::none;            // none in the test kernel
  size_t drivers_opened = 0;            // this one included
  std::optional<DevicePlace> device{};  // that was running the test kernel
};

struct ChildReport {
  std::vector<DriverRun> drivers;  // one for each driver asked for
  std::optional<Death> death{};
  Strings base_libraries{};  // that the child had before any driver
  bool reached_drivers = false;
  std::optional<size_t> fatal_library{};  // of the program's, if the child died or hung in one
  bool hung_at_exit = false;
  bool could_not_start = false;
  Interruption interruption{};  // if the deadline has passed, and nothing else here counts
};

}  // namespace cleat
