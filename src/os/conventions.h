// The ways in which the operating systems differ that portable code must know about.
#pragma once

#include <string_view>

namespace cleat::os {

struct Conventions {
  std::string_view folder_separators;  // the preferred one first
  char list_separator;
  std::string_view library_path_variable;
  // The search path comes before the system's folders, and can shadow a driver's own libraries.
  bool library_path_comes_first;
  bool library_path_may_be_relative;
  bool searches_program_folder_first;
  bool has_rpath;             // each library can name folders in which its dependencies are sought
  bool can_preload;           // with LD_PRELOAD, which is how `cleat run` displaces another loader
  bool libraries_have_links;  // such as libOpenCL.so, for libOpenCL.so.1
  // LD_LIBRARY_PATH outranks an RPATH, a RUNPATH is inherited, and no file is passed over.
  bool searches_as_musl;
  bool names_ignore_case;  // of variables and of libraries
  bool
      programs_bring_runtimes;  // which may be older than the system's, as an msvcp140.dll often is
  bool sorts_platforms;
  bool privileged_may_spawn;
  bool shell_is_cmd;
  bool has_direct3d;
  bool looks_again;     // for drivers, at each call until one is registered
  bool shows_hardware;  // as device nodes and pci_gpus()
  std::string_view cache_home_variable;
  std::string_view config_home_variable;
  std::string_view binary_format;
  std::string_view loader_name;
};

extern const Conventions conventions;

}  // namespace cleat::os
