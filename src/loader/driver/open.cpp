#include "loader/dispatch/vetting.h"
#include "loader/driver/driver.h"
#include "loader/linker/diagnosis.h"
#include "os/exceptions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

// A finding if the process already holds the copy that the preload was to replace. A library that
// fails to open is left for the driver's own failure to explain.
Finding apply_preload(const Preload& preload, os::Binding binding, os::Confinement confinement) {
  const Linker process({}, os::loaded_modules());
  const os::Module* present = process.loaded_as(preload.soname);
  if (present == nullptr) {
    open_explained(preload.path, {}, {.library_path = {}, .confinement = confinement}, binding);
    return {};
  }
  if (!os::is_same_file(present->path, preload.displaces)) return {};
  return held_by_process(present->path, preload.path, {}, confinement);
}

}  // namespace

Result<os::Library> open_explained(const std::string& path, const std::string& bare_name,
                                   const LoadOptions& options, os::Binding binding) {
  os::Library library;
  try {
    library = os::open_library(bare_name.empty() ? path : bare_name, binding);
  } catch (const os::ForeignException&) {
    return cause::threw{};
  }
  if (library.handle != nullptr) return library;
  Linker linker(options.library_path, os::loaded_modules());
  return explain_load_failure(path, library.error, linker, options.confinement);
}

OpenedDriver open_driver(const LoadRequest& request, const LoadOptions& options) {
  OpenedDriver opened;
  opened.library = request.library;
  for (const auto& preload : request.preloads) {
    if (auto obstacle = apply_preload(preload, request.binding, options.confinement)) {
      opened.notes.push_back(std::move(obstacle));
    }
  }
  const auto library = open_explained(request.library, request.bare_name, options, request.binding);
  if (!library) {
    opened.failure = library.failure();
    return opened;
  }

  TableOwner& owner = opened.owner;
  owner.name = request.name;
  owner.library = *library;
  owner.strict = options.strict;
  // The search includes the library's dependencies, and one of those may be a loader.
  const auto module = library->module();
  if (module) {
    if (!request.bare_name.empty()) {
      opened.library = os::path_to_load(module->path, options.confinement);
    }
    owner.modules.push_back(module->range);
    owner.known_code = module->code;
  }
  const auto exported = [&](const char* name) {
    return if_driver_code(library->find(name), owner);
  };
  opened.get_platform_ids = exported("clIcdGetPlatformIDsKHR");
  opened.get_platform_info = exported("clGetPlatformInfo");
  opened.icd2_get_function = exported("clIcdGetFunctionAddressForPlatformKHR");
  opened.icd2_set_data = exported("clIcdSetPlatformDispatchDataKHR");
  owner.get_function =
      reinterpret_cast<decltype(owner.get_function)>(exported("clGetExtensionFunctionAddress"));

  // A loader is not asked anything, since it would start every driver that it knows.
  if (opened.get_platform_ids == nullptr && exported("clGetPlatformIDs") != nullptr &&
      is_icd_loader(opened.library)) {
    opened.failure = cause::another_loader{request.library};
  } else if (owner.get_function == nullptr) {
    opened.failure =
        cause::not_an_icd{.file = request.library, .function = "clGetExtensionFunctionAddress"};
  }
  return opened;
}

}  // namespace cleat
