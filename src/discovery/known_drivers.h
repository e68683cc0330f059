// The table in vendors/drivers.def, and what follows from it.
#pragma once

#include <span>

#include "os/machine.h"
#include "settings/environment.h"

namespace cleat {

// Lists are separated by spaces. Paths may have `*`, start with $LIB for each of the system's
// library folders, or with $NAME for a variable.
struct KnownDriver {
  const char* name = "";      // of its usual .icd file
  const char* patterns = "";  // on the library's file name, or its path if they have a folder
  const char* library = "";   // to look for if nothing registers it
  const char* folders = "";   // where it is usually installed, besides the linker's search
  bool adoptable = false;     // a GPU driver that is used even if it is not registered

  bool needs_hardware = false;  // it has no device without that, or one of `enabling`
  const char* hardware = "";    // in words
  const char* pci_vendors = "";
  const char* vendor_name = "";     // a glob on CL_DEVICE_VENDOR
  const char* modules = "";         // of the kernel; any one serves
  const char* nodes = "";           // any one shows that the hardware may be there
  const char* required_nodes = "";  // if the first exists, the others must too
  const char* node_hint = "";       // how to make them

  const char* variables = "";     // that steer it, as prefixes of NAME=value
  const char* debug_switch = "";  // with this set, it also reads variables in mixed case
  const char* hiding = "";        // variables that can take its devices away
  const char* enabling = "";      // and that can give it one without hardware
  const char* needed = "";    // VENDOR:NAME=value, the first for a GPU that is here; or :NAME=value
  const char* files = "";     // that steer it
  const char* optional = "";  // libraries that it tries to load, and does without
  const char* cache_folders = "";  // it must be able to write the first whose variable is set
  const char* install_hint = "";   // if it is the driver to advise for its vendor's GPUs
};

std::span<const KnownDriver> known_drivers();
// Null if the table does not know it.
const KnownDriver* known_driver_for(std::string_view library);

inline Strings words_of(std::string_view list) { return split_list(list, ' '); }
// A path whose variable is unset is left out.
Strings with_variables(std::string_view paths, const Environment& environment);
// Those that exist, and of several that match one pattern the newest version first.
Strings existing_paths(std::string_view patterns);

// The sorted entries, and the files, that can change what a rehearsal finds.
Strings steering_entries(const Environment& environment);
Strings steering_files(const Environment& environment);

}  // namespace cleat
