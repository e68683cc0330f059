#include "settings/host.h"

#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"

namespace cleat {

namespace {

std::vector<ExportedLibrary> exported_libraries_in(const Host& host) {
  // These give away one that is linked into something with another name.
  const void* llvm = os::find_global_symbol("LLVMContextCreate");
  const void* tbb = os::find_global_symbol("TBB_runtime_interface_version");
  std::vector<ExportedLibrary> exported;
  for (const auto& module : host.modules) {
    LibraryKind kind = kind_of_library(module.soname.empty() ? module.path : module.soname);
    if (module.range.holds(tbb)) kind = LibraryKind::thread_pool;
    if (module.range.holds(llvm)) kind = LibraryKind::compiler;
    if (is_compiler_or_pool(kind) && os::is_global(module)) {
      exported.push_back({module.path.empty() ? host.program : module.path, kind});
    }
  }
  return exported;
}

}  // namespace

Host inspect_host(const Settings& settings) {
  Host host{os::own_file(),
            {},
            {},
            os::process_library_folders(),
            os::dlopen_is_wrapped(),
            os::program_file(),
            os::loaded_modules()};
  host.exported_libraries = exported_libraries_in(host);
  if (!os::conventions.library_path_comes_first) {
    append(host.library_folders, settings.environment.library_path());
  }
  // Anyone can link a set-uid program into a folder of their own.
  if (built_as_shared_library || !settings.privileged) place_host(host, host.own_file);
  return host;
}

void place_host(Host& host, const std::string& loader) {
  // An RPATH may have led here by way of "." and "..", and `lib` may be a link.
  const std::string as_found = folder_of(loader);
  host.own_folder = os::real_path(as_found);
  for (const auto& folder : {host.own_folder, as_found}) {
    if (host.prefix.empty() && (file_name(folder) == "lib" || file_name(folder) == "lib64")) {
      host.prefix = folder_of(folder);
    }
  }
}

}  // namespace cleat
