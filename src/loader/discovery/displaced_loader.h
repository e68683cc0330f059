// What the program would have had in Cleat's place, and under `cleat run` where that would have
// searched. It is found from inside the program, since the command may have started only a script
// or a wrapper.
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
