// One driver in this process. load_sequence.h puts these functions in order.
#pragma once

#include "base/finding.h"
#include "loader/dispatch/table.h"
#include "loader/driver/load_request.h"
#include "loader/driver/result.h"
#include "loader/linker/linker.h"

namespace cleat {

// Told the name of each call into the driver before it is made.
using Announce = void (*)(const char* call);
inline void announce_nothing(const char* /*call*/) {}

struct OpenedDriver {
  Finding failure;
  Findings notes{};
  std::string library{};  // the file that was opened
  TableOwner owner{};     // as far as it is known before the driver has run
  void* get_platform_ids = nullptr;
  void* get_platform_info = nullptr;
  void* icd2_get_function = nullptr;
  void* icd2_set_data = nullptr;
};

struct Platform {
  cl_platform_id id = nullptr;
  const Table* table = nullptr;
  std::string suffix;
  bool has_siblings = false;  // its driver has other platforms
};

struct Driver {
  bool is_open() const { return opened.owner.library.handle != nullptr; }

  Stage reached = Stage::none;
  OpenedDriver opened{};
  std::vector<Platform> platforms{};
  DriverResult result{};     // once they are counted, it has an entry for each of those
  int64_t microseconds = 0;  // of opening and starting
};

// Everything for which Cleat needs the dynamic linker's lock. Any number of threads may do it.
OpenedDriver open_driver(const LoadRequest& request, const LoadOptions& options);
// Asks the driver for its platforms and vets them. Like query.h, it may throw ForeignException.
void start_driver(Driver& driver, const LoadOptions& options, Announce announce);

// Opens a library, by its bare name if it has one, or explains why it cannot be opened.
Result<os::Library> open_explained(const std::string& path, const std::string& bare_name,
                                   const LoadOptions& options,
                                   os::Binding binding = os::Binding::lazy);

}  // namespace cleat
