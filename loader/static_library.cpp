// What only the static library has.
#include "discovery/host.h"

const bool cleat::built_as_shared_library = false;
