// A preloaded tool that starts again in a child may truncate its log or talk to its server.
#pragma once

#include "loader/driver/load_request.h"
#include "loader/settings/host.h"

namespace cleat {

Strings entries_in_preload_list(const std::string& list);

// The entries of LD_PRELOAD that can matter to one of the drivers.
Strings preloads_that_matter(const std::string& list, const std::vector<LoadRequest>& drivers,
                             const Host& host);

}  // namespace cleat
