// The table in vendors/drivers.def, and what follows from it.
#pragma once

#include <span>

#include "os/machine.h"
#include "settings/environment.h"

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

// Lists are separated by spaces. Paths may have `*`, start with $LIB for each of the system's
// library folders, or with $NAME for a variable.
struct KnownDriver {
  TableText name{};        // of its usual .icd file
  TableText patterns{};    // on the library's file name, or its path if they have a folder
  TableText library{};     // to look for if nothing registers it
  TableText folders{};     // where it is usually installed, besides the linker's search
  bool adoptable = false;  // a GPU driver that is used even if it is not registered

  bool needs_hardware = false;  // it has no device without that, or one of `enabling`
  TableText hardware{};         // in words
  TableText pci_vendors{};
  TableText vendor_name{};     // a glob on CL_DEVICE_VENDOR
  TableText modules{};         // of the kernel; any one serves
  TableText nodes{};           // any one shows that the hardware may be there
  TableText required_nodes{};  // if the first exists, the others must too
  TableText node_hint{};       // how to make them

  TableText variables{};      // that steer it, as prefixes of NAME=value
  TableText debug_switch{};   // with this set, it also reads variables in mixed case
  TableText hiding{};         // variables that can take its devices away
  TableText enabling{};       // and that can give it one without hardware
  TableText needed{};         // VENDOR:NAME=value, the first for a GPU that is here; or :NAME=value
  TableText files{};          // that steer it
  TableText optional{};       // libraries that it tries to load, and does without
  TableText cache_folders{};  // it must be able to write the first whose variable is set
  TableText install_hint{};   // if it is the driver to advise for its vendor's GPUs
};

std::span<const KnownDriver> known_drivers();
// Null if the table does not know it.
const KnownDriver* known_driver_for(std::string_view library);

bool serves_one_of(std::string_view pci_vendors, const std::vector<os::PciGpu>& gpus);

inline Strings words_of(std::string_view list) { return split_list(list, ' '); }
// A path whose variable is unset is left out.
Strings with_variables(std::string_view paths, const Environment& environment);
// Those that exist, and of several that match one pattern the newest version first.
Strings existing_paths(std::string_view patterns);

// The sorted entries, and the files, that can change what a rehearsal finds.
Strings steering_entries(const Environment& environment);
Strings steering_files(const Environment& environment);

}  // namespace cleat
