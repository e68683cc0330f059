// Everything about one driver, from its registration to its platforms.
#pragma once

#include <set>

#include "loader/discovery/candidate.h"
#include "loader/driver/driver.h"

namespace cleat {

// What the driver is expected to say, since it has said so in another process.
struct Forecast {
  bool is_known = false;  // it got through its listing there
  DriverResult result{};
  int64_t milliseconds = 0;
};

// A device that is withheld or listed last, in a driver that is loaded.
struct DeviceFault {
  size_t platform = 0;
  size_t device = 0;
  std::string name;
  Finding fault;
  Standing standing = Standing::sound;
};

enum class Use : uint8_t {
  load,
  withhold,
  // The rest are spare: they are loaded only if the others leave a need for them.
  no_hardware,  // it cannot have a device here
  unwanted,     // it had no device that the user wants
  fallback,
  second_build,  // of one of `rivals`, with which it cannot share a process
};

struct Decision {
  Use use = Use::load;
  Finding reason{};  // why it is not simply loaded
  Finding note{};
  std::vector<size_t> rivals{};
  std::vector<DeviceFault> faults{};
};

// What a driver has said after start-up: see answers.h.
struct FreshAnswer {
  DriverResult result;
  int64_t microseconds = 0;
};

// What this process has of the driver.
struct Live {
  Driver driver;
  std::optional<FreshAnswer> fresh;
  std::set<size_t> listed;  // the numbers of its platforms that the program gets in the end
  // To calls that come before start-up has finished. Other threads read it through std::atomic_ref.
  mutable bool is_visible = false;
};

struct DriverRecord {
  bool is(Use use) const { return decision.use == use; }
  bool was_opened() const { return live.driver.reached != Stage::none; }

  Candidate candidate;

  // The rules set the first two, and the guard's advice may change them all.
  Decision decision{};
  LoadRequest request{};  // with its repairs
  size_t position = 0;    // in the load order
  Forecast forecast{};
  bool warns_of_wait = false;  // it is slow to start, and nobody registered it

  Live live{};
};

// In the order found.
using DriverRecords = std::vector<DriverRecord>;

}  // namespace cleat
