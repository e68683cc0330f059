#pragma once

#include "base/archive.h"
#include "base/finding.h"
#include "build_config.h"

namespace cleat {

// Marks encoded data as this release's, since another release may number the causes differently.
inline std::string release_tag() { return encode(std::string(build::version), Cause::count); }

}  // namespace cleat
