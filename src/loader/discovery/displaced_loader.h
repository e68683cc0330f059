// The libOpenCL that Cleat has displaced, and the drivers that would be lost with it.
//
// A conda environment's loader reads that environment's vendors folder, so under `cleat run` Cleat
// reads it too. On an embedded board, libOpenCL may itself be the GPU's driver, and Cleat then
// loads it. Both are found from inside the program, since the command may have started only a
// wrapper.
#pragma once

#include "loader/settings/host.h"
#include "loader/settings/settings.h"

namespace cleat {

// `cleat run` sets it.
inline constexpr std::string_view run_variable = "CLEAT_RUN";

// Only places that exist.
struct DisplacedPlaces {
  std::string bundle;  // vendors/ beside that loader
  Strings prefixes;    // environments, such as conda's, with an etc/OpenCL/vendors
  std::string wheel;   // pyopencl's folder, which its loader reads whatever the variables say
};

// The libOpenCL that the program would have had without Cleat, if that is no loader but a board's
// driver. Otherwise empty.
std::string displaced_driver(const Settings& settings, const Host& host);

DisplacedPlaces displaced_places(const Settings& settings, const Host& host);

}  // namespace cleat
