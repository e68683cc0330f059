// The loader that other programs get.
#pragma once

#include "loader/linker/linker.h"
#include "loader/settings/environment.h"

namespace cleat {

struct PreloadEntry {
  std::string entry;  // as LD_PRELOAD has it
  os::Module library;
};

std::vector<PreloadEntry> preloads_in(const Environment& environment,
                                      const std::string& architecture);

// The model of a process that starts with these variables, LD_PRELOAD included.
Linker linker_for_new_process(const Environment& environment, const std::string& architecture);

bool is_cleat(const std::string& library);

// Nothing if programs that ask for the loader by name get Cleat. If this Cleat lies in a conda
// environment, those are the environment's programs.
Finding other_system_loader(const Environment& environment, const std::string& own_file);

}  // namespace cleat
