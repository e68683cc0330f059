#include "guard/rehearsal/repair.h"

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
  enum class Need : uint8_t {
    none,      // the driver gets this copy anyway
    doubtful,  // another copy wins, which may be a deliberate and working override
    certain,   // no copy is found, or the one that wins lacks a symbol
  };

  std::string path;
  Binary binary;
  std::string rival;  // the copy that wins
  Need need = Need::none;
  bool chosen = false;
};

using Need = OwnLibrary::Need;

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

  // Empty if none help.
  std::vector<Preload> run(Grade alone, Findings& notes) {
    const ChildReport ideal =
        runner_.run({request_}, {.kernels = kernels_of_all, .folders_first = folders_});
    goal_ = score_of(ideal, 0);
    if (goal_.grade < Grade::no_device || (ideal.death && ideal.death->is_hang())) {
      return {};
    }
    classify(ideal.drivers[0].libraries);
    if (!any_with(Need::certain) && !any_with(Need::doubtful)) return {};

    // What a child cannot show: a lazily bound call that the test kernel does not make, and a
    // wrapper that is linked into the application.
    const bool latent = lacks_symbol_ || (wrapped_ && any_with(Need::certain));
    const Score baseline = alone == Grade::has_device ? score_with({}) : Score{alone};
    if (goal_ < baseline || (goal_ == baseline && !latent)) return {};

    if (choose_preloads()) return preloads();
    notes.push_back(
        cause::needs_library_path{join(folders_, {&os::conventions.list_separator, 1})});
    return {};
  }

 private:
  // The file that the driver would get for `name` without help.
  std::string unaided(const std::string& name) {
    for (const auto& dependency : closure_) {
      if (dependency.name == name) return dependency.path;
    }
    return wrapped_ ? linker_.find(name) : linker_.find_for(closure_.front(), name);
  }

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
      own_.push_back({path, std::move(*binary), {}});
    }
    for (auto& library : own_) {
      const std::string taken = unaided(std::string(file_name(library.path)));
      if (os::is_same_file(taken, library.path)) continue;
      library.rival = taken;
      const bool lacking = !taken.empty() && !lacking_symbol(users, library.path, taken).empty();
      lacks_symbol_ = lacks_symbol_ || lacking;
      library.need = taken.empty() || lacking ? Need::certain : Need::doubtful;
    }
  }

  bool any_with(Need need) const {
    return std::any_of(own_.begin(), own_.end(), [&](const auto& one) { return one.need == need; });
  }

  Score score_with(std::vector<Preload> preloads) {
    LoadRequest request = request_;
    request.preloads = std::move(preloads);
    return score_of(runner_.run({request}, {.kernels = kernels_of_all}), 0);
  }

  bool choice_serves() {
    auto list = preloads();
    // Without a matching soname, a later look-up passes the preloaded copy by.
    const auto is_futile = [](const OwnLibrary& library) {
      return library.chosen && !library.rival.empty() &&
             library.binary.soname != file_name(library.path);
    };
    return !list.empty() && std::none_of(own_.begin(), own_.end(), is_futile) &&
           score_with(std::move(list)) >= goal_;
  }

  // Overrides stay in force unless they prove to be the fault.
  bool choose_preloads() {
    for (auto& library : own_) library.chosen = library.need == Need::certain;
    if (choice_serves()) return true;
    if (!any_with(Need::doubtful)) return false;
    for (auto& library : own_) library.chosen = library.need != Need::none;
    if (!choice_serves()) return false;
    for (auto& library : own_) {
      if (library.need != Need::doubtful) continue;
      library.chosen = false;
      library.chosen = !choice_serves();
    }
    return true;
  }

  std::vector<Preload> preloads() const {
    std::vector<Preload> list;
    Strings visited;
    for (const auto& library : own_) {
      if (library.chosen) add_with_dependencies(library, visited, list);
    }
    return list;
  }

  // Opened by its path, a library no longer has the driver's RPATH to find its own needs by.
  void add_with_dependencies(const OwnLibrary& library, Strings& visited,
                             std::vector<Preload>& list) const {
    if (contains(visited, library.path)) return;
    visited.push_back(library.path);
    for (const auto& other : own_) {
      const bool is_override = other.need == Need::doubtful && !other.chosen;
      if (!is_override && contains(library.binary.needed, file_name(other.path))) {
        add_with_dependencies(other, visited, list);
      }
    }
    list.push_back({library.path, library.binary.soname, library.rival});
  }

  ChildRunner& runner_;
  Linker& linker_;
  const LoadRequest request_;
  const bool wrapped_;
  const Strings folders_;
  const std::vector<Dependency> closure_;
  std::vector<OwnLibrary> own_;
  Score goal_;
  bool lacks_symbol_ = false;
};

}  // namespace

// The search path can also shadow a library that is first loaded in a build.
const std::vector<LibraryRepair::Shadowed>& LibraryRepair::shadowed_in(const std::string& folder) {
  const auto [known, is_new] = shadowed_.try_emplace(folder);
  if (!is_new || host_.library_folders.empty()) return known->second;
  for (const auto& name : library_names_in(folder)) {
    const Shadowed pair{path_in(folder, name), find_in(host_.library_folders, name)};
    if (are_two_files(pair.first, pair.second)) known->second.push_back(pair);
  }
  return known->second;
}

// Another good copy is common, as in a conda environment. So for a driver that has a device, only a
// copy that lacks a symbol counts.
bool LibraryRepair::has_harmful_shadow(const std::vector<Dependency>& closure,
                                       const Strings& folders, bool has_device) {
  std::vector<Shadowed> all;
  Strings users = {closure.front().path};
  for (const auto& dependency : std::span(closure).subspan(1)) {
    const std::string own = find_in(folders, dependency.name);
    if (!own.empty()) users.push_back(own);
    if (are_two_files(dependency.path, own)) all.emplace_back(own, dependency.path);
  }
  for (const auto& folder : folders) {
    std::ranges::copy(shadowed_in(folder), std::back_inserter(all));
  }
  return std::ranges::any_of(all, [&](const Shadowed& pair) {
    return thorough_ || !has_device || !lacking_symbol(users, pair.first, pair.second).empty();
  });
}

bool LibraryRepair::attempt(Grade alone, bool seems_sound, LoadRequest& request, Findings& notes) {
  if (!os::conventions.library_path_comes_first) return false;
  const Strings folders = own_folders(request.library, os::Confinement::none);
  if (folders.empty()) return false;
  const auto closure = linker_.closure(request.library);
  const bool has_device = alone == Grade::has_device;
  const bool has_failed = !has_device && !seems_sound;
  if (has_failed || host_.dlopen_wrapped ? !has_siblings(request.library, folders)
                                         : !has_harmful_shadow(closure, folders, has_device)) {
    return false;
  }
  request.preloads =
      PreloadSearch(runner_, linker_, request, host_.dlopen_wrapped, folders, closure)
          .run(alone, notes);
  return !request.preloads.empty();
}

}  // namespace cleat
