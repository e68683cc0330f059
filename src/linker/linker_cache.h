// glibc's /etc/ld.so.cache, the index of the libraries that ldconfig found.
#pragma once

#include <string_view>

#include "base/text.h"

namespace cleat {

// The files listed under `name`, for every architecture, best first.
Strings look_up_in_linker_cache(std::string_view cache, std::string_view name);

}  // namespace cleat
