#include "loader/linker/linker.h"

#include <algorithm>

#include "loader/linker/binary.h"
#include "loader/linker/file_memory.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

constexpr size_t most_dependencies = 1024;
constexpr size_t largest_linker_cache = size_t{16} << 20;

Strings expanded(const Strings& folders, const std::string& library) {
  Strings result;
  for (const auto& folder : folders) result.push_back(expand_origin(folder, folder_of(library)));
  return result;
}

void add_files(Strings& files, const Strings& folders, std::string_view name) {
  for (const auto& folder : folders) files.push_back(path_in(folder, name));
}

bool is_system_folder(const std::string& folder) {
  const Strings system = os::system_library_folders();
  return contains(system, folder) ||
         std::any_of(system.begin(), system.end(),
                     [&](const std::string& other) { return os::is_same_file(folder, other); });
}

// The first of a closure was asked for by its path, so it is known only by its soname.
bool has_name(const std::vector<Dependency>& closure, const std::string& name) {
  return name == closure.front().binary.soname ||
         std::any_of(closure.begin() + 1, closure.end(), [&](const Dependency& dependency) {
           return is_same_library_name(dependency.name, name);
         });
}

}  // namespace

Linker::Linker(Strings library_path, std::vector<os::Module> loaded, std::string architecture)
    : library_path_(std::move(library_path)),
      loaded_(std::move(loaded)),
      architecture_(std::move(architecture)) {}

const os::Module* Linker::loaded_as(const std::string& name) const {
  for (const auto& module : loaded_) {
    if (!module.path.empty() && is_same_library_name(module.soname, name)) return &module;
  }
  return nullptr;
}

Strings Linker::system_files(const std::string& name) {
  FileMemory* memory = FileMemory::current();
  auto& cache = memory != nullptr ? memory->linker_cache : cache_;
  if (!cache) {
    const os::File file(os::linker_cache_file());
    cache = file.read_up_to(largest_linker_cache);
  }
  Strings files = look_up_in_linker_cache(*cache, name);
  add_files(files, os::system_library_folders(), name);
  return files;
}

std::string Linker::find(const std::string& name, const Strings& rpath, const Strings& runpath,
                         std::string* unsuitable) {
  if (const auto* module = loaded_as(name)) return module->path;
  Strings files;
  if (os::conventions.searches_as_musl) add_files(files, library_path_, name);
  add_files(files, rpath, name);
  if (os::conventions.library_path_comes_first) add_files(files, library_path_, name);
  add_files(files, runpath, name);
  if (auto file = first_suitable(files, unsuitable); !file.empty()) return file;
  files = system_files(name);
  if (!os::conventions.library_path_comes_first) add_files(files, library_path_, name);
  return first_suitable(files, unsuitable);
}

std::string Linker::first_suitable(const Strings& files, std::string* unsuitable) const {
  for (const auto& file : files) {
    if (os::stamp_of(file).kind != os::FileKind::regular) continue;
    const auto binary = read_binary(file, Detail::header);
    // The real linker stops at a damaged file too, but goes past one that it may not read.
    const bool passed_over = binary ? is_other_architecture(*binary, architecture_)
                                    : binary.failure().cause == Cause::unreadable;
    if (!passed_over) return file;
    if (unsuitable != nullptr && unsuitable->empty()) *unsuitable = file;
  }
  return {};
}

bool Linker::has_processor_variant(const std::string& name) {
  if (!variant_folders_) {
    variant_folders_.emplace();
    Strings folders = library_path_;
    append(folders, os::system_library_folders());
    for (const auto& folder : folders) {
      const std::string parent = path_in(folder, "glibc-hwcaps");
      for (const auto& level : os::list_folder(parent).names) {
        variant_folders_->push_back(path_in(parent, level));
      }
    }
  }
  return !find_in(*variant_folders_, name).empty();
}

std::string Linker::find_for(const Dependency& requester, const std::string& name,
                             std::string* unsuitable) {
  return find(name, expanded(requester.binary.rpath, requester.path),
              expanded(requester.binary.runpath, requester.path), unsuitable);
}

Dependency Linker::dependency_of(const std::string& file, const std::string& name,
                                 const Strings& rpath, const Strings& runpath) {
  std::string unsuitable;
  // A RUNPATH switches the RPATH off.
  std::string taken = is_bare_name(name)
                          ? find(name, runpath.empty() ? rpath : Strings(), runpath, &unsuitable)
                          : expand_origin(name, folder_of(file));
  const bool stops_early = os::conventions.searches_as_musl && !unsuitable.empty();
  if (stops_early || !os::stamp_of(taken).exists()) taken.clear();
  return {name, taken, file, loaded_as(name) != nullptr, {}, unsuitable};
}

std::vector<Dependency> Linker::closure(const std::string& path) {
  std::vector<Dependency> found = {{std::string(file_name(path)), path, {}, false, {}}};
  std::vector<Strings> inherited_rpath(1);
  for (size_t index = 0; index < found.size(); ++index) {
    const std::string file = found[index].path;
    if (file.empty()) continue;
    found[index].binary = std::move(*read_binary(file, Detail::linking));
    const Binary& binary = found[index].binary;
    if (found[index].in_process) continue;
    // An RPATH also serves the dependencies' own dependencies; a RUNPATH does not. Windows has
    // only the folder of the file that was asked for.
    const bool own_rpath = index == 0 || os::conventions.has_rpath;
    Strings rpath = own_rpath ? expanded(binary.rpath, file) : Strings();
    Strings runpath = expanded(binary.runpath, file);
    if (os::conventions.searches_as_musl) {
      append(rpath, runpath);
      runpath.clear();
    }
    for (const auto& folder : inherited_rpath[index]) add_once(rpath, folder);
    for (const auto& name : Strings(binary.needed)) {  // a copy, since `found` grows
      if (found.size() == most_dependencies || has_name(found, name)) continue;
      found.push_back(dependency_of(file, name, rpath, runpath));
      inherited_rpath.push_back(rpath);
    }
  }
  return found;
}

bool is_same_library_name(std::string_view one, std::string_view other) {
  return os::conventions.names_ignore_case ? lower(one) == lower(other) : one == other;
}

Strings own_folders(const std::string& library, os::Confinement confinement) {
  if (!os::is_absolute(library)) return {};
  const auto resolved = [&](const std::string& path) {
    return os::real_path(path, confinement).value_or(path);
  };
  const auto binary = read_binary(library, Detail::linking);
  Strings named = {folder_of(library), folder_of(resolved(library))};
  append(named, expanded(binary->rpath, library));
  append(named, expanded(binary->runpath, library));
  Strings folders;
  for (const auto& folder : named) {
    if (!os::is_absolute(folder) || os::stamp_of(folder).kind != os::FileKind::folder) continue;
    if (!is_system_folder(folder)) add_once(folders, resolved(folder));
  }
  return folders;
}

std::string find_in(const Strings& folders, std::string_view name) {
  for (const auto& folder : folders) {
    std::string file = path_in(folder, name);
    if (os::stamp_of(file).kind == os::FileKind::regular) return file;
  }
  return {};
}

}  // namespace cleat
