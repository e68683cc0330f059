#include "command/preload.h"

#include <filesystem>
#include <stdexcept>

#include "command/empty_library.h"
#include "guard/cache/places.h"
#include "guard/os/private_folder.h"
#include "loader/discovery/system_loader.h"
#include "loader/dispatch/vetting.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/modules.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat::cli {
namespace {

// The dynamic linker splits its list at the first two, expands the third, and has no quoting.
bool needs_quoting(std::string_view path) { return path.find_first_of(" :$") != std::string::npos; }

// Empty if there is none. The home comes before /tmp, as a job's other nodes may share it.
std::string folder_for_links(const Environment& environment) {
  const Strings temporary = {os::temporary_folder_for_user(environment.get("TMPDIR")),
                             os::temporary_folder_for_user({})};
  Strings places = {environment.get("CLEAT_CACHE_DIR"), cache_folder_in_home(environment)};
  append(places, temporary);
  for (const auto& place : places) {
    if (place.empty() || needs_quoting(os::absolute(place))) continue;
    if (!os::PrivateFolder(place, contains(temporary, place))) continue;
    const os::PrivateFolder links(path_in(place, "run.links"), true);
    if (links) return links.path();
  }
  return {};
}

// Gives a folder in which each of `names` is a link to the folder of `file`, or else empty. The
// file so keeps its neighbours, such as vendors/.
std::string link_folder_of(const std::string& file, const Strings& names,
                           const Environment& environment) {
  const std::string links = folder_for_links(environment);
  if (links.empty()) return {};
  const os::PrivateFolder folder(path_in(links, digest(folder_of(file)).substr(0, 16)), true);
  if (!folder) return {};
  for (const auto& name : names) {
    const std::string link = path_in(folder.path(), name);
    std::error_code made_before;
    std::filesystem::create_directory_symlink(folder_of(file), link, made_before);
    if (!os::is_same_file(link, folder_of(file))) return {};
  }
  return folder.path();
}

std::string path_without_quoting(const std::string& file, const Environment& environment) {
  if (!needs_quoting(file)) return file;
  const std::string folder = link_folder_of(file, {"folder"}, environment);
  std::string path = path_in(path_in(folder, "folder"), file_name(file));
  if (!folder.empty() && !needs_quoting(path)) return path;
  throw std::runtime_error(
      file +
      " cannot be given to a program, since its path has a space, a colon or a dollar sign, and "
      "no link to it could be made. Move it, or set CLEAT_CACHE_DIR to a folder of yours that has "
      "none of these.");
}

// A 32-bit program complains of each 64-bit file in LD_PRELOAD. glibc replaces $PLATFORM with a
// name for the process's processor, so this path gives such a program an empty library instead.
std::string path_for_each_platform(const std::string& file, const Environment& environment) {
  const std::string name(file_name(file));
  const std::string folder = link_folder_of(file, {"x86_64", "haswell", "xeon_phi"}, environment);
  if (folder.empty() || needs_quoting(name)) return {};
  for (const char* platform : {"i586", "i686"}) {
    const os::PrivateFolder other(path_in(folder, platform), true);
    const std::string library = empty_x86_library();
    const auto present = other ? other.read(name, library.size()) : std::nullopt;
    if (!other || ((!present || present->bytes != library) && !other.replace(name, library))) {
      return {};
    }
  }
  return path_in(path_in(folder, "$PLATFORM"), name);
}

bool may_start_32_bit_programs() {
  return native_architecture().starts_with("x86-64") && os::stamp_of("/lib/ld-linux.so.2").exists();
}

Strings preload_entries(const Strings& files, const Environment& environment) {
  Strings entries;
  if (may_start_32_bit_programs()) {
    for (const auto& file : files) entries.push_back(path_for_each_platform(file, environment));
    // dlopen reads a path as LD_PRELOAD does, and so shows whether this C library has such a name.
    if (!contains(entries, "") && os::open_library(entries.front()).handle != nullptr) {
      return entries;
    }
    entries.clear();
  }
  for (const auto& file : files) entries.push_back(path_without_quoting(file, environment));
  // The dynamic linker would go on without it.
  const os::Library loader = os::open_library(entries.front());
  if (loader.handle == nullptr) throw std::runtime_error(loader.error);
  return entries;
}

}  // namespace

void preload(Environment& environment, const Strings& files) {
  Strings sonames;
  for (const auto& file : files) sonames.push_back(read_binary(file, Detail::linking)->soname);
  const Strings ours = preload_entries(files, environment);
  Strings entries;
  for (const auto& [entry, library] : preloads_in(environment, native_architecture())) {
    // A tool may have taken the loader's name.
    const bool is_replaced = names_any_loader(library.soname)
                                 ? is_icd_loader(library.path)
                                 : !library.soname.empty() && contains(sonames, library.soname);
    if (!is_replaced && !contains(ours, entry)) entries.push_back(entry);
  }
  append(entries, ours);
  environment.set("LD_PRELOAD", join(entries, ":"));
}

void add_layer(Environment& environment, const std::string& file) {
  const char separator = os::conventions.list_separator;
  std::string entry = file;
  if (os::conventions.libraries_have_links) {
    entry = path_without_quoting(file, environment);
  } else if (file.find(separator) != std::string::npos) {
    throw std::runtime_error(file + " cannot be a layer, since its path has a semicolon. Move it.");
  }
  Strings layers = split_list(environment.get("OPENCL_LAYERS"), separator);
  std::erase(layers, entry);
  layers.push_back(entry);
  environment.set("OPENCL_LAYERS", join(layers, {&separator, 1}));
}

}  // namespace cleat::cli
