#include "loader/discovery/system_loader.h"

#include <algorithm>

#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat {

std::vector<PreloadEntry> preloads_in(const Environment& environment,
                                      const std::string& architecture) {
  Linker plain(environment.library_path(), {}, architecture);
  // `cleat run` writes entries with $PLATFORM, and only on x86.
  const char* platform = architecture.starts_with("x86-64") ? "x86_64" : "i686";
  std::vector<PreloadEntry> preloads;
  for (const auto& name : split_list(replace_all(environment.get("LD_PRELOAD"), " ", ":"), ':')) {
    const std::string path =
        is_bare_name(name) ? plain.find(name) : replace_all(name, "$PLATFORM", platform);
    preloads.push_back({name, {path, read_binary(path, Detail::linking)->soname}});
  }
  return preloads;
}

Linker linker_for_new_process(const Environment& environment, const std::string& architecture) {
  std::vector<os::Module> preloaded;
  for (auto& preload : preloads_in(environment, architecture)) {
    preloaded.push_back(std::move(preload.library));
  }
  return Linker(environment.library_path(), std::move(preloaded), architecture);
}

bool is_cleat(const std::string& library) {
  constexpr size_t largest_loader = size_t{64} << 20;
  const std::string bytes = os::File(library).read_up_to(largest_loader);
  // A program that asks for Cleat's report has only the first of these strings.
  return contains(bytes, "clGetLoaderReportCLEAT") && contains(bytes, "clIcdGetPlatformIDsKHR");
}

Finding other_system_loader(const Environment& environment, const std::string& own_file) {
  Strings rpath = {folder_of(own_file)};
  if (!os::stamp_of(path_in(rpath.front(), "../conda-meta")).exists()) rpath.clear();
  const std::string loader = linker_for_new_process(environment, native_architecture())
                                 .find(std::string(os::conventions.loader_name), rpath);
  // With an empty path, the finding says that no loader was found.
  return !loader.empty() && is_cleat(loader) ? Finding() : cause::other_loader_in_use{loader};
}

}  // namespace cleat
