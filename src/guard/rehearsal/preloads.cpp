#include "guard/rehearsal/preloads.h"

#include <algorithm>
#include <iterator>
#include <span>

#include "loader/linker/diagnosis.h"
#include "os/conventions.h"
#include "os/path.h"
#include "os/unconfined.h"

namespace cleat {
namespace {

// A library that the driver takes from its own folders when those come first.
struct OwnLibrary {
  std::string path;
  Binary binary;
  std::string taken{};  // the other copy that the driver gets without help, if any
  PreloadNeed need = PreloadNeed::none;
  bool is_chosen = false;  // for preloading
};

Strings library_names_in(const std::string& folder) {
  Strings names = os::list_folder(folder).names;
  std::erase_if(names, [](const std::string& name) {
    return !is_library_name(name) || is_loader_name(name);
  });
  return names;
}

bool has_siblings(const std::string& library, const Strings& folders) {
  for (const auto& folder : folders) {
    for (const auto& name : library_names_in(folder)) {
      if (!os::is_same_file(path_in(folder, name), library)) return true;
    }
  }
  return false;
}

bool are_two_files(const std::string& one, const std::string& other) {
  return !one.empty() && !other.empty() && !os::is_same_file(one, other);
}

// `users` are the libraries whose symbols the copy must serve.
UnaidedCopy kind_of_copy(const std::string& taken, const std::string& own, const Strings& users) {
  if (taken.empty()) return UnaidedCopy::none;
  if (os::is_same_file(taken, own)) return UnaidedCopy::its_own;
  return lacking_symbol(users, own, taken).empty() ? UnaidedCopy::another
                                                   : UnaidedCopy::another_that_lacks_symbol;
}

// The children for one driver.
class PreloadSearch {
 public:
  PreloadSearch(ChildRunner& runner, Linker& linker, LoadRequest request, bool wrapped,
                Strings folders, std::vector<Dependency> closure)
      : runner_(runner),
        linker_(linker),
        request_(std::move(request)),
        wrapped_(wrapped),
        folders_(std::move(folders)),
        closure_(std::move(closure)) {}

  FoundPreloads run(Grade alone) {
    const ChildReport ideal =
        runner_.run({request_}, {.kernels = kernels_of_all, .folders_first = folders_});
    if (!is_worth_comparing(ideal)) return {};
    goal_ = score_of(ideal, 0);
    classify(ideal.drivers[0].libraries);
    if (!any_with(PreloadNeed::certain) && !any_with(PreloadNeed::doubtful)) return {};

    // A driver that has a device has yet to run a kernel without help.
    const Score unaided = alone == Grade::has_device ? score_with({}) : Score{alone};
    const bool may_fail_later = lacks_symbol_ || (wrapped_ && any_with(PreloadNeed::certain));
    if (!are_own_libraries_better(goal_, unaided, may_fail_later)) return {};

    if (choose_preloads()) return {preloads()};
    return {.note =
                cause::needs_library_path{join(folders_, {&os::conventions.list_separator, 1})}};
  }

 private:
  // The file that the driver would get for `name` without help.
  std::string file_without_help(const std::string& name) {
    for (const auto& dependency : closure_) {
      if (dependency.name == name) return dependency.path;
    }
    return wrapped_ ? linker_.find(name) : linker_.find_for(closure_.front(), name);
  }

  // Finds which of the loaded libraries are the driver's own, and how much each needs preloading.
  void classify(const Strings& loaded) {
    Strings users = {request_.library};
    for (const auto& path : loaded) {
      if (!contains(folders_, os::real_path(folder_of(path))) ||
          os::is_same_file(path, request_.library)) {
        continue;
      }
      auto binary = read_binary(path, Detail::linking);
      if (is_loader_name(binary->soname) || is_loader_name(file_name(path))) continue;
      users.push_back(path);
      own_.push_back({path, std::move(*binary)});
    }
    for (auto& library : own_) {
      const std::string taken = file_without_help(std::string(file_name(library.path)));
      const UnaidedCopy copy = kind_of_copy(taken, library.path, users);
      if (copy != UnaidedCopy::its_own) library.taken = taken;
      if (copy == UnaidedCopy::another_that_lacks_symbol) lacks_symbol_ = true;
      library.need = need_for(copy);
    }
  }

  bool any_with(PreloadNeed need) const {
    return std::any_of(own_.begin(), own_.end(), [&](const auto& one) { return one.need == need; });
  }

  Score score_with(std::vector<Preload> preloads) {
    LoadRequest request = request_;
    request.preloads = std::move(preloads);
    return score_of(runner_.run({request}, {.kernels = kernels_of_all}), 0);
  }

  // Runs a child with the chosen libraries preloaded.
  bool reaches_goal() {
    auto list = preloads();
    // Without a matching soname, a later look-up passes the preloaded copy by.
    const auto is_futile = [](const OwnLibrary& library) {
      return library.is_chosen && !library.taken.empty() &&
             library.binary.soname != file_name(library.path);
    };
    return !list.empty() && std::none_of(own_.begin(), own_.end(), is_futile) &&
           score_with(std::move(list)) >= goal_;
  }

  // The user's overrides stay in force unless they prove to be the fault. So this tries what is
  // certainly needed, then everything, and then does without each doubtful library in turn.
  bool choose_preloads() {
    for (auto& library : own_) library.is_chosen = library.need == PreloadNeed::certain;
    if (reaches_goal()) return true;
    if (!any_with(PreloadNeed::doubtful)) return false;
    for (auto& library : own_) library.is_chosen = library.need != PreloadNeed::none;
    if (!reaches_goal()) return false;
    for (auto& library : own_) {
      if (library.need != PreloadNeed::doubtful) continue;
      library.is_chosen = false;
      if (!reaches_goal()) library.is_chosen = true;
    }
    return true;
  }

  std::vector<Preload> preloads() const {
    std::vector<Preload> list;
    Strings visited;
    for (const auto& library : own_) {
      if (library.is_chosen) add_with_dependencies(library, visited, list);
    }
    return list;
  }

  // Opened by its path, a library no longer has the driver's RPATH to find its own needs by.
  void add_with_dependencies(const OwnLibrary& library, Strings& visited,
                             std::vector<Preload>& list) const {
    if (contains(visited, library.path)) return;
    visited.push_back(library.path);
    for (const auto& other : own_) {
      const bool is_override = other.need == PreloadNeed::doubtful && !other.is_chosen;
      if (!is_override && contains(library.binary.needed, file_name(other.path))) {
        add_with_dependencies(other, visited, list);
      }
    }
    list.push_back({library.path, library.binary.soname, library.taken});
  }

  ChildRunner& runner_;
  Linker& linker_;
  const LoadRequest request_;
  const bool wrapped_;
  const Strings folders_;
  const std::vector<Dependency> closure_;
  std::vector<OwnLibrary> own_;
  Score goal_;  // how the driver does with its own folders first
  bool lacks_symbol_ = false;
};

}  // namespace

// The search path can also shadow a library that is first loaded in a build.
const std::vector<PreloadFinder::Shadowed>& PreloadFinder::shadowed_in(const std::string& folder) {
  const auto [known, is_new] = shadowed_.try_emplace(folder);
  if (!is_new || host_.library_folders.empty()) return known->second;
  for (const auto& name : library_names_in(folder)) {
    const Shadowed pair{path_in(folder, name), find_in(host_.library_folders, name)};
    if (are_two_files(pair.own, pair.taken)) known->second.push_back(pair);
  }
  return known->second;
}

bool PreloadFinder::shows(SignNeeded sign, const std::vector<Dependency>& closure,
                          const Strings& folders) {
  if (sign == SignNeeded::any_own_library) return has_siblings(closure.front().path, folders);
  std::vector<Shadowed> all;
  Strings users = {closure.front().path};
  for (const auto& dependency : std::span(closure).subspan(1)) {
    const std::string own = find_in(folders, dependency.name);
    if (!own.empty()) users.push_back(own);
    if (are_two_files(dependency.path, own)) all.push_back({own, dependency.path});
  }
  for (const auto& folder : folders) {
    std::ranges::copy(shadowed_in(folder), std::back_inserter(all));
  }
  if (sign == SignNeeded::shadowed_library) return !all.empty();
  return std::ranges::any_of(all, [&](const Shadowed& pair) {
    return !lacking_symbol(users, pair.own, pair.taken).empty();
  });
}

FoundPreloads PreloadFinder::find(const LoadRequest& driver, Grade alone, SignNeeded sign) {
  // Elsewhere a driver's own folder comes first as it is.
  if (sign == SignNeeded::never_look || !os::conventions.library_path_comes_first) return {};
  const Strings folders = own_folders(driver.library, os::Confinement::none);
  if (folders.empty()) return {};
  const auto closure = linker_.closure(driver.library);
  if (!shows(sign, closure, folders)) return {};
  return PreloadSearch(runner_, linker_, driver, host_.dlopen_wrapped, folders, closure).run(alone);
}

}  // namespace cleat
