#include "loader/linker/diagnosis.h"

#include <algorithm>

#include "base/log.h"
#include "os/conventions.h"
#include "os/files.h"
#include "os/path.h"

namespace cleat {
namespace {

using Closure = std::vector<Dependency>;

Strings exported_names(const std::string& library) {
  Strings names;
  auto binary = read_binary(library, Detail::symbols);
  for (auto& symbol : (*binary).exports) names.push_back(std::move(symbol.name));
  sort_unique(names);
  return names;
}

// `taken` stands in the way of the driver's `own_copy`, and lacks `what`.
Finding displaced(const Dependency& taken, const std::string& own_copy, std::string_view what,
                  os::Confinement confinement) {
  if (taken.in_process) return held_by_process(taken.path, own_copy, what, confinement);
  return cause::shadowed{.taken = taken.path,
                         .own = own_copy,
                         .lacking = what,
                         .folder = folder_of(own_copy),
                         .variable = os::conventions.library_path_variable};
}

std::string other_copy(const Dependency& taken, const Strings& own) {
  std::string copy = find_in(own, taken.name);
  return os::is_same_file(copy, taken.path) ? std::string() : copy;
}

Finding missing_dependency(const Closure& closure, const Strings& own) {
  for (const auto& dependency : closure) {
    if (dependency.needed_by.empty() || dependency.in_process) continue;
    if (!dependency.path.empty()) {
      if (auto damage = check_library_file(dependency.path)) return damage;
      continue;
    }
    const std::string beside = find_in(own, dependency.name);
    const auto user = file_name(dependency.needed_by);
    const auto variable = os::conventions.library_path_variable;
    if (beside.empty() && !dependency.unsuitable.empty()) {
      return cause::dependency_unusable{
          .name = dependency.name,
          .user = user,
          .reason = reason_for(check_library_file(dependency.unsuitable))};
    }
    if (beside.empty()) {
      return cause::dependency_missing{.name = dependency.name, .user = user, .variable = variable};
    }
    if (auto damage = check_library_file(beside)) return damage;
    return cause::dependency_beside{
        .name = dependency.name, .user = user, .folder = folder_of(beside), .variable = variable};
  }
  return {};
}

Finding missing_version(const Closure& closure, const Strings& own, os::Confinement confinement) {
  for (const auto& user : closure) {
    if (user.in_process) continue;
    for (const auto& need : user.binary.needed_versions) {
      const auto provider = std::find_if(closure.begin(), closure.end(), [&](const auto& other) {
        return other.name == need.library;
      });
      // The dynamic linker lets a library without any versions pass.
      if (provider == closure.end() || provider->binary.versions.empty()) continue;
      if (contains(provider->binary.versions, need.version)) continue;
      std::string copy = other_copy(*provider, own);
      // A driver that is part of the system has no copy of its own, and was built for the system's.
      if (copy.empty() && provider->in_process) copy = Linker({}).find(provider->name);
      if (contains(read_binary(copy, Detail::linking)->versions, need.version)) {
        return displaced(*provider, copy, need.version, confinement);
      }
      return cause::version_missing{
          .file = provider->path, .version = need.version, .user = file_name(user.path)};
    }
  }
  return {};
}

Finding shadowed_symbol(const Closure& closure, const Strings& own, os::Confinement confinement) {
  Strings users;
  for (const auto& dependency : closure) {
    if (!dependency.in_process && !dependency.path.empty()) users.push_back(dependency.path);
  }
  for (const auto& dependency : closure) {
    const std::string copy = other_copy(dependency, own);
    if (copy.empty() || is_loader_name(dependency.name)) continue;
    const std::string symbol = lacking_symbol(users, copy, dependency.path);
    if (!symbol.empty()) return displaced(dependency, copy, symbol, confinement);
  }
  return {};
}

// For formats whose imports name their library.
Finding missing_import(const Closure& closure) {
  const Dependency& root = closure.front();
  const auto binary = read_binary(root.path, Detail::symbols);
  for (const auto& provider : closure) {
    std::optional<Strings> offered;
    for (const auto& symbol : binary->imports) {
      if (!symbol.version.empty() || !is_same_library_name(symbol.library, provider.name)) continue;
      if (!offered) offered = exported_names(provider.path);
      if (std::binary_search(offered->begin(), offered->end(), symbol.name)) continue;
      return cause::symbol_missing{.symbol = symbol.name, .user = root.name};
    }
  }
  return {};
}

Finding broken_dependency(const Closure& closure, const Strings& own, os::Confinement confinement) {
  if (auto finding = missing_dependency(closure, own)) return finding;
  return missing_version(closure, own, confinement);
}

// glibc's errors start with the file that they are about. It may have found, by $LIB or in a
// folder for one kind of processor, what the model has not.
bool got_past_finding(const std::string& library, const std::string& error) {
  const std::string blamed = error.substr(0, error.find(": "));
  if (!is_library_name(blamed) || (!os::is_absolute(blamed) && contains(blamed, " "))) return false;
  return os::is_absolute(blamed) ? os::stamp_of(blamed).exists()
                                 : file_name(blamed) != file_name(library);
}

Finding undefined_symbol_in(const std::string& error) {
  constexpr std::string_view undefined = ": undefined symbol: ";
  const size_t at = error.find(undefined);
  if (at == std::string::npos) return {};
  return cause::symbol_missing{.symbol = error.substr(at + undefined.size()),
                               .user = file_name(std::string_view(error).substr(0, at))};
}

}  // namespace

std::string lacking_symbol(const Strings& users, const std::string& own_copy,
                           const std::string& taken) {
  Strings lost = exported_names(own_copy);
  const Strings offered = exported_names(taken);
  std::erase_if(lost, [&](const std::string& name) {
    return std::binary_search(offered.begin(), offered.end(), name);
  });
  if (lost.empty()) return {};
  for (const auto& user : users) {
    const auto binary = read_binary(user, Detail::symbols);
    for (const auto& symbol : binary->imports) {
      if (std::binary_search(lost.begin(), lost.end(), symbol.name)) return symbol.name;
    }
  }
  return {};
}

Strings files_to_preload(const std::string& library, os::Confinement confinement) {
  const auto resolved = [&](const std::string& path) {
    return os::real_path(path, confinement).value_or(path);
  };
  // A link's $ORIGIN would be the link's folder. And a preloaded library has not the driver's RPATH
  // to find its own needs by.
  const std::string file = resolved(library);
  Strings files = {file};
  for (const auto& dependency : Linker({}).closure(file)) {
    const auto beside = find_in({folder_of(library), folder_of(file)}, dependency.name);
    if (dependency.path.empty() && !beside.empty()) files.push_back(resolved(beside));
  }
  return files;
}

Finding held_by_process(const std::string& taken, const std::string& own_copy,
                        std::string_view lacking, os::Confinement confinement) {
  if (!os::conventions.can_preload) {
    return cause::held_by_process{
        .taken = taken, .own = own_copy, .lacking = lacking, .preload = "", .folder = ""};
  }
  Strings files = files_to_preload(own_copy, confinement);
  // LD_PRELOAD has no way to quote a space.
  const std::string folder = contains(files.front(), " ") ? folder_of(files.front()) : "";
  for (auto& name : files) name = folder.empty() ? name : std::string(file_name(name));
  return cause::held_by_process{.taken = taken,
                                .own = own_copy,
                                .lacking = lacking,
                                .preload = join(files, ":"),
                                .folder = folder};
}

Finding predict_load_failure(const std::string& library, Linker& linker,
                             os::Confinement confinement) {
  return broken_dependency(linker.closure(library), own_folders(library, confinement), confinement);
}

Finding explain_load_failure(const std::string& library, const std::string& error, Linker& linker,
                             os::Confinement confinement) {
  Finding undefined = undefined_symbol_in(error);
  if (!os::is_absolute(library) || !os::stamp_of(library).exists()) {
    if (!got_past_finding(library, error)) return cause::library_missing{library};
    return undefined ? undefined : cause::open_failed{error};
  }
  if (const size_t at = error.find(": cannot enable executable stack"); at != std::string::npos) {
    return cause::needs_executable_stack{error.substr(0, at)};
  }
  const Closure closure = linker.closure(library);
  const Strings own = own_folders(library, confinement);
  // Symbols are looked up only once every file has been found, whatever the model says.
  if (auto finding = undefined ? Finding() : broken_dependency(closure, own, confinement)) {
    return finding;
  }
  if (auto finding = shadowed_symbol(closure, own, confinement)) return finding;
  if (auto finding = missing_import(closure)) return finding;
  return undefined ? undefined : cause::open_failed{error};
}

Finding explain_unopened(const std::string& name, const std::string& user,
                         const std::string& driver, Linker& linker) {
  std::string file = is_bare_name(name) ? "" : expand_origin(name, folder_of(user));
  if (file.empty()) {
    std::string unsuitable;
    const Dependency requester{{}, user, {}, false, *read_binary(user, Detail::linking)};
    file = linker.find_for(requester, name, &unsuitable);
    if (file.empty()) file = unsuitable;
  }
  if (os::stamp_of(file).kind == os::FileKind::missing) {
    // A wrapper of dlopen, such as a sanitizer, only passes the request on.
    const auto binary = read_binary(user, Detail::symbols);
    const bool is_drivers = os::is_same_file(user, driver) ||
                            std::ranges::count(binary->exports, "dlopen", &Symbol::name) != 0;
    return cause::could_not_open{.library = name, .user = is_drivers ? "" : file_name(user)};
  }
  const Finding damage = check_library_file(file);
  if (!damage) return {};
  return cause::could_not_load{.library = name, .reason = reason_for(damage)};
}

}  // namespace cleat
