// How to load one driver, and how far.
#pragma once

#include "base/text.h"
#include "os/modules.h"

namespace cleat {

// A call that has a name of its own in reports, since it can be left out.
inline constexpr const char* extensions_question = "clGetPlatformInfo(CL_PLATFORM_EXTENSIONS)";

// A driver goes through these in order. The last three are its listing.
enum class Stage : uint8_t {
  none,
  open,      // its library
  start,     // ask for its platforms, and vet their tables
  count,     // its devices, which is when most drivers initialise them
  describe,  // the queries that nearly every program makes
  identify,  // the rarer ones
};

struct Preload {
  void fields(auto& each) { each(path, soname, displaces); }

  std::string path;
  std::string soname;
  std::string displaces;  // the unsuitable copy that the dynamic linker would take, if any
};

struct LoadRequest {
  void fields(auto& each) {
    each(name, library, bare_name, preloads, binding, lists_at_once, comes_late, done, goal);
  }

  std::string name;
  std::string library;
  std::string bare_name{};  // opened in place of `library` if there is one, as other loaders do
  std::vector<Preload> preloads{};  // dependencies first
  os::Binding binding = os::Binding::lazy;
  bool lists_at_once = false;  // before the next driver is opened
  bool comes_late = false;     // once the others have been listed
  Stage done = Stage::none;
  Stage goal = Stage::describe;
};

struct LoadOptions {
  void fields(auto& each) { each(strict, assume_icd, library_path); }

  bool strict = false;
  bool assume_icd = false;
  Strings library_path;
  bool binds_at_once = true;  // of several drivers, before any is listed
  os::Confinement confinement = os::Confinement::none;
};

}  // namespace cleat
