#include "guard/clashes.h"

#include <algorithm>

#include "loader/linker/diagnosis.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat {
namespace {

// Such as a distribution's libclang and libLLVM of one release.
bool belong_together(const std::string& one, const std::string& other) {
  return os::is_same_file(one, other) || (major_version_in(one) == major_version_in(other) &&
                                          os::is_same_file(folder_of(one), folder_of(other)));
}

// `held` is the program's library, and `own` the driver's. Only the first clash gets a note.
void add(LibraryClash& clash, const os::Module& held, const std::string& own) {
  clash.sign.is_compiler_or_pool =
      clash.sign.is_compiler_or_pool || is_compiler_or_pool(kind_of_library(own));
  if (std::ranges::count(clash.libraries, held.path, &HostLibrary::path) == 0) {
    clash.libraries.push_back({held.path, os::is_global(held)});
  }
  if (clash.sign.note) return;
  // Only a library of the same name can be replaced by preloading.
  clash.sign.note = is_same_library_name(file_name(held.path), file_name(own))
                        ? held_by_process(held.path, own, {}, os::Confinement::none)
                        : cause::library_clash{.held = held.path, .own = own};
}

}  // namespace

const std::vector<ClashFinder::Exported>& ClashFinder::exported() {
  if (exported_) return *exported_;
  const void* llvm = os::find_global_symbol(compiler_symbol);
  const void* tbb = os::find_global_symbol(thread_pool_symbol);
  exported_.emplace();
  for (const auto& module : host_.modules) {
    if (&module == host_.modules.data()) continue;  // no child can have the executable
    LibraryKind kind = kind_of_library(module.soname.empty() ? module.path : module.soname);
    if (module.range.holds(tbb)) kind = LibraryKind::thread_pool;
    if (module.range.holds(llvm)) kind = LibraryKind::compiler;
    if (is_compiler_or_pool(kind) && os::is_global(module)) exported_->push_back({&module, kind});
  }
  return *exported_;
}

void ClashFinder::add_other_versions(LibraryClash& clash, const PlanEntry& driver) {
  for (const auto& [module, kind] : exported()) {
    const UsedLibrary* own = nullptr;
    bool agrees = false;
    for (const auto& library : driver.libraries) {
      if (kind_of_library(library.path) != kind) continue;
      agrees = agrees || belong_together(module->path, library.path);
      // The note names the driver's library of the same name, or else its first of that kind.
      if (own == nullptr || library_stem(library.path) == library_stem(module->path)) {
        own = &library;
      }
    }
    if (own != nullptr && !agrees) add(clash, *module, own->path);
  }
}

void ClashFinder::add_other_copies(LibraryClash& clash, const PlanEntry& driver) const {
  for (const auto& library : driver.libraries) {
    if (!library.counts_by_name) continue;
    const std::string_view stem = library_stem(library.path);
    for (const auto& module : host_.modules) {
      if (module.path == library.path || !is_same_library_name(library_stem(module.soname), stem)) {
        continue;
      }
      // Under another name, a compiler matters only if it is global: see add_other_versions().
      const bool takes_its_place = is_same_library_name(module.soname, file_name(library.path));
      if ((takes_its_place || !is_compiler_or_pool(kind_of_library(stem))) &&
          !os::is_same_file(module.path, library.path)) {
        add(clash, module, library.path);
      }
    }
  }
  for (const auto& preload : driver.preloads) {
    for (const auto& module : host_.modules) {
      if (module.soname == preload.soname && os::is_same_file(module.path, preload.displaces)) {
        add(clash, module, preload.path);
      }
    }
  }
}

LibraryClash ClashFinder::clash_for(const PlanEntry& driver) {
  LibraryClash clash;
  if (!driver.libraries.empty()) add_other_versions(clash, driver);
  add_other_copies(clash, driver);
  return clash;
}

std::vector<UsedLibrary> libraries_that_may_clash(const std::string& driver, Strings loaded) {
  const Strings folders = own_folders(driver, os::Confinement::none);
  // A compiler may be opened only when there is something to build.
  for (const auto& folder : folders) {
    for (const auto& name : os::list_folder(folder).names) {
      if (is_library_name(name) && kind_of_library(name) == LibraryKind::compiler) {
        loaded.push_back(path_in(folder, name));
      }
    }
  }
  std::vector<UsedLibrary> used;
  for (const auto& path : loaded) {
    const LibraryKind kind = kind_of_library(path);
    const auto is_it = [&](const UsedLibrary& known) {
      return library_stem(known.path) == library_stem(path);
    };
    const bool all_count = os::conventions.programs_bring_runtimes;
    if ((kind == LibraryKind::runtime && !all_count) || is_loader_name(file_name(path)) ||
        path == driver || std::any_of(used.begin(), used.end(), is_it)) {
      continue;
    }
    const bool counts_by_name =
        all_count || (!folders.empty() && contains(folders, os::real_path(folder_of(path))));
    if (counts_by_name || is_compiler_or_pool(kind)) used.push_back({path, counts_by_name});
  }
  return used;
}

}  // namespace cleat
