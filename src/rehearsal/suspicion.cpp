#include "rehearsal/suspicion.h"

#include <algorithm>

#include "driver/driver.h"
#include "linker/diagnosis.h"
#include "os/path.h"

namespace cleat {
namespace {

bool is_mapped(const std::string& library, const std::vector<os::Module>& modules) {
  const os::FileStamp stamp = os::stamp_of(library);
  return std::any_of(modules.begin(), modules.end(), [&](const os::Module& module) {
    return os::stamp_of(module.path).is_same_file(stamp);
  });
}

// Such as a distribution's libclang and libLLVM of one release.
bool belong_together(const std::string& one, const std::string& other) {
  return os::is_same_file(one, other) || (major_version_in(one) == major_version_in(other) &&
                                          os::is_same_file(folder_of(one), folder_of(other)));
}

void suspect_clash(Suspicion& suspicion, const std::string& held, const std::string& own) {
  suspicion.with_kernel = suspicion.with_kernel || is_compiler_or_pool(kind_of_library(own));
  if (suspicion.clue) return;
  // Only a library of the same name can be replaced by preloading.
  suspicion.clue = file_name(held) == file_name(own)
                       ? held_by_process(held, own, {})
                       : cause::library_clash{.held = held, .own = own};
}

void look_for_other_versions(Suspicion& suspicion, const DriverPlan& planned, const Host& host) {
  for (const auto& exported : host.exported_libraries) {
    const UsedLibrary* own = nullptr;
    bool agrees = false;
    for (const auto& library : planned.libraries) {
      if (kind_of_library(library.path) != exported.kind) continue;
      agrees = agrees || belong_together(exported.path, library.path);
      if (own == nullptr || library_stem(library.path) == library_stem(exported.path)) {
        own = &library;
      }
    }
    if (own != nullptr && !agrees) suspect_clash(suspicion, exported.path, own->path);
  }
}

void look_for_other_copies(Suspicion& suspicion, const DriverPlan& planned, const Host& host) {
  for (const auto& library : planned.libraries) {
    if (!library.is_shipped) continue;
    const std::string_view stem = library_stem(library.path);
    for (const auto& module : host.modules) {
      if (!module.soname.starts_with(stem) || library_stem(module.soname) != stem) continue;
      // Under another name, a compiler matters only if it is exported.
      const bool takes_its_place = module.soname == file_name(library.path);
      if ((takes_its_place || !is_compiler_or_pool(kind_of_library(stem))) &&
          !os::is_same_file(module.path, library.path)) {
        suspect_clash(suspicion, module.path, library.path);
      }
    }
  }
  for (const auto& preload : planned.request.preloads) {
    if (!suspicion.clue) suspicion.clue = obstacle_to(preload, Linker({}, host.modules));
  }
}

void look_among_check_deaths(Suspicion& suspicion, const DriverPlan& planned,
                             const std::vector<CheckDeath>& deaths) {
  for (const auto& death : deaths) {
    if (suspicion.death || !os::is_same_file(death.library, planned.request.library)) continue;
    suspicion.death = death.death;
    suspicion.died_in = call_of(death.death);
    suspicion.after_others = death.works_alone;
    suspicion.with_kernel = suspicion.with_kernel || death.in_kernel;
    if (death.works_alone && !suspicion.clue) suspicion.clue = cause::works_alone{};
  }
}

}  // namespace

std::vector<Suspicion> suspicions_of(const Plan& plan, const Host& host,
                                     const std::vector<CheckDeath>& check_deaths) {
  std::vector<Suspicion> suspicions;
  for (size_t index = 0; index < plan.drivers.size(); ++index) {
    const DriverPlan& planned = plan.drivers[index];
    if (planned.withheld && planned.ground == Ground::settled) continue;
    Suspicion suspicion{index, planned.withheld, planned.died_in};
    suspicion.after_others = planned.ground != Ground::died_alone;
    // One that will build no kernel has no use for its compiler.
    if (suspicion.after_others && planned.deferred.cause != Cause::cannot_have_device) {
      look_for_other_versions(suspicion, planned, host);
      look_for_other_copies(suspicion, planned, host);
    }
    look_among_check_deaths(suspicion, planned, check_deaths);
    suspicion.is_marked = plan.markers.was_left_for(planned.request.library);
    if (suspicion.is_marked && !suspicion.death && !suspicion.clue) {
      suspicion.clue = cause::died_in_program{};
    }
    if (!suspicion.death && !suspicion.clue) continue;
    // Its code is in the process already, so there is nothing left to keep out. And if it has
    // started threads, a copy would lack them.
    if (is_mapped(planned.request.library, host.modules)) {
      suspicions.push_back({index});
    } else if (planned.ground != Ground::shared_name) {
      suspicions.push_back(std::move(suspicion));
    }
  }
  return suspicions;
}

std::vector<UsedLibrary> libraries_that_may_clash(const std::string& driver, Strings loaded) {
  const Strings folders = own_folders(driver);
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
    if (kind == LibraryKind::runtime || is_loader_name(file_name(path)) || path == driver ||
        std::any_of(used.begin(), used.end(), is_it)) {
      continue;
    }
    const bool shipped = !folders.empty() && contains(folders, os::real_path(folder_of(path)));
    if (shipped || is_compiler_or_pool(kind)) used.push_back({path, shipped});
  }
  return used;
}

}  // namespace cleat
