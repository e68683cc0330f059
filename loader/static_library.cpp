// What only the static library has.
#include "settings/host.h"

const bool cleat::built_as_shared_library = false;
