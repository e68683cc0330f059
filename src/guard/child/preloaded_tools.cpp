#include "guard/child/preloaded_tools.h"

#include <algorithm>
#include <set>

#include "loader/linker/linker.h"
#include "os/path.h"

namespace cleat {

Strings entries_in_preload_list(const std::string& list) {
  return split_list(replace_all(list, " ", ":"), ':');
}

Strings preloads_that_matter(const std::string& list, const std::vector<LoadRequest>& drivers,
                             const Host& host) {
  // Whoever wraps these changes which libraries, or which devices, a driver gets.
  std::set<std::string> symbols = {"dlopen", "dlsym", "ioctl"};
  std::set<std::string> libraries;
  Linker linker(host.library_folders);
  for (const auto& driver : drivers) {
    for (const auto& dependency : linker.closure(driver.library)) libraries.insert(dependency.name);
    // What has no version is not the C library's, and the driver may have been linked without it.
    const auto binary = read_binary(driver.library, Detail::symbols);
    for (const auto& symbol : binary->imports) {
      if (symbol.version.empty() && !symbol.name.starts_with("cl")) symbols.insert(symbol.name);
    }
  }
  Strings entries = entries_in_preload_list(list);
  std::erase_if(entries, [&](const std::string& entry) {
    const auto binary =
        read_binary(is_bare_name(entry) ? linker.find(entry) : entry, Detail::symbols);
    if (!binary) return false;  // such as one with $LIB in its path, which only the linker can read
    const auto is_wanted = [&](const Symbol& symbol) { return symbols.contains(symbol.name); };
    return !libraries.contains(binary->soname) &&
           std::ranges::none_of(binary->exports, is_wanted) &&
           kind_of_library(binary->soname) != LibraryKind::runtime;
  });
  return entries;
}

}  // namespace cleat
