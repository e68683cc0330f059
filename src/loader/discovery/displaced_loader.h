// Under `cleat run`, the places that the program's own loader would have searched. They are found
// from inside the program, since the command may have started only a script or a wrapper.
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

DisplacedPlaces displaced_places(const Settings& settings, const Host& host);

}  // namespace cleat
