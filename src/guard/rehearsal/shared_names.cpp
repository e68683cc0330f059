#include "guard/rehearsal/shared_names.h"

#include <algorithm>
#include <span>

#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

// What a driver with these folders and dependencies would get for the name. Empty if it has no use
// for it.
std::string own_file_named(std::string_view name, const Strings& folders,
                           const std::vector<Dependency>& closure) {
  if (std::string shipped = find_in(folders, name); !shipped.empty()) return shipped;
  for (const auto& dependency : closure) {
    if (is_same_library_name(dependency.name, name) && !dependency.path.empty()) {
      return dependency.path;
    }
  }
  return {};
}

}  // namespace

bool runs_on_earlier_drivers_code(const LoadOrder& drivers, size_t place) {
  const TriedDriver& driver = *drivers[place];
  const auto has_its_name = [&](const TriedDriver* other) {
    return other->soname == driver.soname;
  };
  const auto is_plug_in = [&](const std::string& library) {
    return !os::is_same_file(library, driver.library()) &&
           contains(read_binary(library, Detail::linking)->needed, driver.soname);
  };
  return std::ranges::any_of(std::span(drivers).first(place), has_its_name) &&
         std::ranges::any_of(driver.libraries, is_plug_in);
}

bool got_earlier_drivers_files(const ChildReport& report, const LoadOrder& drivers, size_t place,
                               Linker& linker) {
  if (runs_on_earlier_drivers_code(drivers, place)) return true;
  const std::string& library = drivers[place]->library();
  const auto closure = linker.closure(library);
  const Strings folders = own_folders(library, os::Confinement::none);
  for (size_t earlier = 0; earlier < place; ++earlier) {
    for (const auto& taken : report.drivers[earlier].libraries) {
      const std::string own = own_file_named(file_name(taken), folders, closure);
      if (!own.empty() && !os::is_same_file(own, taken)) return true;
    }
  }
  return false;
}

}  // namespace cleat
