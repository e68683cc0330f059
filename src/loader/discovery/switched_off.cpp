#include "loader/discovery/switched_off.h"

#include "loader/discovery/text_file.h"
#include "os/path.h"

namespace cleat {
namespace {

// As in 10_nvidia.icd or amdocl64_60000.icd. The longest name wins: intel64 is not intel.
const KnownDriver* driver_in_file_name(const std::string& file) {
  const std::string name = lower(file_name(file));
  const KnownDriver* best = nullptr;
  size_t longest = 0;
  for (const auto& known : known_drivers()) {
    const std::string usual = lower(known.name);
    if (usual.size() <= longest || !contains(name, usual)) continue;
    best = &known;
    longest = usual.size();
  }
  return best;
}

// In a comment or not.
const KnownDriver* driver_in_text(const std::string& file) {
  for (const auto& line : meaningful_lines(replace_all(*read_small_file(file), "#", " "))) {
    for (const auto& word : words_of(line.text)) {
      if (const KnownDriver* known = known_driver_for(word)) return known;
    }
  }
  return nullptr;
}

const KnownDriver* driver_of_entry(const std::string& file) {
  // A README may mention any driver.
  if (!contains(lower(file_name(file)), ".icd")) {
    return known_driver_for(*library_named_in(*read_small_file(file)));
  }
  const KnownDriver* known = driver_in_text(file);
  return known != nullptr ? known : driver_in_file_name(file);
}

void add_with_its_files(Strings& files, const std::string& path) {
  if (os::stamp_of(path).kind != os::FileKind::folder) {
    files.push_back(path);
    return;
  }
  for (const auto& name : os::list_folder(path).names) files.push_back(path_in(path, name));
}

Strings entries_not_in_use(const Discovery& discovery) {
  Strings files;
  for (const auto& driver : discovery.drivers) {
    // A dangling link, or a folder, is an accident.
    const Cause fault = driver.refusal.cause;
    if (fault == Cause::names_no_library || fault == Cause::not_a_regular_file ||
        fault == Cause::unreadable) {
      files.push_back(driver.source);
    }
  }
  for (const auto& path : discovery.other_files) add_with_its_files(files, path);
  // Such as /etc/OpenCL/nvidia.icd, or /etc/OpenCL/vendors.disabled/.
  for (const auto& place : discovery.searched) {
    const std::string parent = folder_of(place.path);
    if (file_name(parent) != "OpenCL") continue;
    for (const auto& name : os::list_folder(parent).names) {
      if (name != file_name(place.path)) add_with_its_files(files, path_in(parent, name));
    }
  }
  return files;
}

}  // namespace

std::string entry_that_switches_off(const KnownDriver& known, const Discovery& discovery) {
  for (const auto& file : entries_not_in_use(discovery)) {
    if (driver_of_entry(file) == &known) return file;
  }
  return {};
}

}  // namespace cleat
