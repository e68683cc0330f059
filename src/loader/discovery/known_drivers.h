// The table in vendors/drivers.def, and what follows from it.
#pragma once

#include <span>

#include "loader/settings/environment.h"
#include "os/machine.h"

namespace cleat {

// Null unless it is given, since every pointer in the table is a relocation at each start.
class TableText {
 public:
  constexpr TableText(const char* text = nullptr) : text_(text) {}
  operator std::string_view() const { return empty() ? "" : text_; }
  bool empty() const { return text_ == nullptr; }

 private:
  const char* text_;
};

// Lists are separated by spaces. Folders and nodes may have `*` and `?`, and may start with $LIB
// for each of the system's library folders. `files` and `cache_folders` may only start with $NAME,
// a variable. A hint is one or more sentences.
struct KnownDriver {
  TableText name{};         // of its usual .icd file
  TableText patterns{};     // on the library's file name, or its path if they have a folder
  TableText library{};      // to look for if nothing registers it
  TableText other_names{};  // of that, which only the report looks for. They may be no ICD
  TableText folders{};      // where it is usually installed, besides the linker's search
  TableText store_files{};  // its names in the DriverStore of Windows, in lower case
  bool adoptable = false;   // a GPU driver that is used even if it is not registered

  bool needs_hardware = false;  // it has no device without that, or one of `enabling`
  TableText hardware{};         // in words
  TableText pci_vendors{};
  bool is_legacy = false;       // it serves only the GPUs that vendors/gpus.def gives it
  TableText vendor_name{};      // a glob on CL_DEVICE_VENDOR, if it is the GPU maker's own driver
  TableText modules{};          // of the kernel, as globs; any one serves
  bool follows_module = false;  // its real file ends in .so.VERSION, which must be the module's
  TableText nodes{};            // any one shows that the hardware may be there
  TableText required_nodes{};   // all of these must exist
  TableText node_hint{};        // how to make them
  TableText docker_options{};   // that pass them into a container

  TableText variables{};       // that steer it, as prefixes of NAME=value
  TableText debug_switch{};    // with this set, it also reads variables in mixed case
  TableText hiding{};          // variables that can take its devices away
  TableText enabling{};        // and that can give it one without hardware
  TableText shown{};           // further variables whose values are no secret
  TableText needed{};          // NAME=value, of a variable that it needs where it has no GPU
  TableText home_variable{};   // it may die unless this names the folder that holds its `lib`
  TableText gpu_values{};      // MODULE=value[=NAME], which that variable must list for each GPU
  TableText unbuilt_text{};    // in the library, after the NAME or value of a part that it lacks
  TableText files{};           // that steer it
  TableText optional{};        // libraries that it tries to load, and does without
  TableText cache_folders{};   // it must be able to write the first whose variable is set
  TableText cache_variable{};  // by which a child gives it a folder that is removed afterwards
  TableText cache_off{};       // or else NAME=value, with which it keeps no kernel
  TableText install_hint{};    // what to install; vendors/packages.def says how
  TableText stuck_hint{};      // what to try if all is in place, and it has no device
  TableText slow_hint{};       // if it takes seconds to start
  TableText wsl_hint{};        // what its GPUs need under WSL
  bool wsl_needs_it = false;   // they also need this driver there
};

std::span<const KnownDriver> known_drivers();
// Null if the table does not know it.
const KnownDriver* known_driver_for(std::string_view library);

bool serves_one_of(std::string_view pci_vendors, const std::vector<os::Gpu>& gpus);

inline Strings words_of(std::string_view list) { return split_list(list, ' '); }
// A path whose variable is unset is left out.
Strings with_variables(std::string_view paths, const Environment& environment);
// Those that exist, and of several that match one pattern the newest version first.
Strings existing_paths(std::string_view patterns);

// Where a snap or a Flatpak has files of its own, or the host's, laid out as under /.
Strings sandbox_roots(const Environment& environment);

// The sorted entries that can change what a driver does.
Strings steering_entries(const Environment& environment);

}  // namespace cleat
