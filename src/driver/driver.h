// Loading one driver. The child and the application both do it with these two functions.
#pragma once

#include "base/finding.h"
#include "dispatch/table.h"
#include "driver/load_request.h"
#include "linker/linker.h"

namespace cleat {

// Told the name of each call into the driver before it is made.
using Announce = void (*)(const char* call);
inline void announce_nothing(const char* /*call*/) {}

struct OpenedDriver {
  Finding failure;
  Findings notes{};
  std::string library{};
  TableOwner owner{};  // as far as it is known before the driver has run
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
  Finding failure;
  Findings notes;
  bool opened = false;
  std::vector<Platform> platforms;
  std::string library{};  // the file that was opened
};

// Everything that needs the dynamic linker's lock. Any number of threads may do it at once.
OpenedDriver open_driver(const LoadRequest& request, const LoadOptions& options);
// Asks the driver for its platforms and vets them. To be done once.
Driver start_driver(const OpenedDriver& opened, const LoadOptions& options, Announce announce);

// For children only. Nothing if the device computed the right result. Frees no object.
Finding run_test_kernel(cl_platform_id platform, cl_device_id device, Announce announce);

// A finding if the process already holds the copy that the repair was to replace.
Finding obstacle_to(const Preload& preload, const Linker& process);

// Opens a library, by its bare name if it has one, or explains why it cannot be opened.
Result<os::Library> open_explained(const std::string& path, const std::string& bare_name,
                                   const Strings& library_path,
                                   os::Binding binding = os::Binding::lazy);

}  // namespace cleat
