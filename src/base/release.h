#pragma once

#include "base/archive.h"
#include "base/finding.h"
#include "build_config.h"

namespace cleat {

// Tells what this release has encoded from what another has, which may number the causes otherwise.
inline std::string release_tag() { return encode(std::string(build::version), Cause::count); }

}  // namespace cleat
