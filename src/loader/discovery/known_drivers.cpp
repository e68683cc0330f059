#include "loader/discovery/known_drivers.h"

#include <algorithm>
#include <functional>

#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the file decides the length
constexpr KnownDriver driver_table[] = {
#include "vendors/drivers.def"
};

// These only choose files, and the guard watches the files themselves.
constexpr std::string_view only_choosing_files =
    "OCL_ICD_ OPENCL_LAYER OPENCL_VENDOR_PATH= LD_LIBRARY_PATH";
constexpr std::string_view steering_every_driver =
    "OCL_ OPENCL_ CL_ LD_ GLIBC_TUNABLES= MALLOC_ ASAN_OPTIONS=";

// So that paths sort as their versions do: rocm-6.10 after rocm-6.9.
std::string with_padded_numbers(std::string_view path) {
  constexpr size_t width = 20;
  std::string padded;
  while (!path.empty()) {
    const size_t digits = std::min(path.find_first_not_of("0123456789"), path.size());
    if (digits != 0 && digits < width) padded.append(width - digits, '0');
    const size_t taken = std::max<size_t>(digits, 1);
    padded += path.substr(0, taken);
    path.remove_prefix(taken);
  }
  return padded;
}

}  // namespace

std::span<const KnownDriver> known_drivers() { return driver_table; }

const KnownDriver* known_driver_for(std::string_view library) {
  const std::string_view name = file_name(library);
  for (const auto& known : driver_table) {
    for (std::string_view rest = known.patterns; !rest.empty();) {
      const std::string_view pattern = rest.substr(0, rest.find(' '));
      rest.remove_prefix(std::min(pattern.size() + 1, rest.size()));
      if (contains(pattern, "/") ? path_matches(pattern, library) : glob_matches(pattern, name)) {
        return &known;
      }
    }
  }
  return nullptr;
}

bool serves_one_of(std::string_view pci_vendors, const std::vector<os::Gpu>& gpus) {
  return std::any_of(gpus.begin(), gpus.end(),
                     [&](const os::Gpu& gpu) { return contains(pci_vendors, gpu.vendor); });
}

Strings with_variables(std::string_view paths, const Environment& environment) {
  Strings expanded = words_of(paths);
  for (auto& path : expanded) {
    if (!path.starts_with('$')) continue;
    const size_t end = std::min(path.find('/'), path.size());
    const std::string folder = environment.get(path.substr(1, end - 1));
    path = folder.empty() ? "" : folder + path.substr(end);
  }
  std::erase(expanded, "");
  return expanded;
}

Strings existing_paths(std::string_view patterns) {
  Strings paths;
  for (const auto& pattern : words_of(patterns)) {
    for (const auto& folder :
         pattern.starts_with("$LIB") ? os::system_library_folders() : Strings(1)) {
      Strings found = os::paths_matching(replace_all(pattern, "$LIB", folder));
      std::ranges::stable_sort(found, std::greater(), with_padded_numbers);
      for (const auto& path : found) add_once(paths, path);
    }
  }
  return paths;
}

Strings sandbox_roots(const Environment& environment) {
  return existing_paths(environment.get("SNAP") + " /var/lib/snapd/hostfs /run/host");
}

Strings steering_entries(const Environment& environment) {
  std::string all(steering_every_driver);
  bool mixed_case_steers = false;
  for (const auto& known : driver_table) {
    all.append(" ").append(known.variables);
    if (!known.debug_switch.empty() && !environment.get(known.debug_switch).empty()) {
      mixed_case_steers = true;
    }
  }
  const Strings prefixes = words_of(all);
  const Strings exceptions = words_of(only_choosing_files);
  Strings steering;
  for (const auto& entry : environment.entries()) {
    const bool mixed =
        mixed_case_steers && entry.find_first_of("abcdefghijklmnopqrstuvwxyz") < entry.find('=');
    if (mixed || (starts_with_one_of(entry, prefixes) && !starts_with_one_of(entry, exceptions))) {
      steering.push_back(entry);
    }
  }
  sort_unique(steering);
  return steering;
}

}  // namespace cleat
