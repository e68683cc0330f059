// How to load a driver: the part of the plan that the child and the application share.
#pragma once

#include "base/text.h"
#include "os/modules.h"

namespace cleat {

// A call that has a name of its own in reports, since it can be left out.
inline constexpr const char* extensions_question = "clGetPlatformInfo(CL_PLATFORM_EXTENSIONS)";

struct Preload {
  void fields(auto& each) { each(path, soname, displaces); }

  std::string path;
  std::string soname;
  std::string displaces;  // the unsuitable copy that the dynamic linker would take, if any
};

struct LoadRequest {
  void fields(auto& each) { each(name, library, bare_name, preloads, binding, may_get_stand_in); }

  std::string name;
  std::string library;
  std::string bare_name;  // opened in place of `library` if there is one, as other loaders do
  std::vector<Preload> preloads;  // dependencies first
  os::Binding binding = os::Binding::lazy;
  bool may_get_stand_in = false;  // so a child notes down what its empty platforms answer
};

struct LoadOptions {
  void fields(auto& each) { each(strict, assume_icd, library_path); }

  bool strict = false;
  bool assume_icd = false;
  Strings library_path;
};

}  // namespace cleat
