// What Windows forbids a process, it refuses with an error.
#include "os/confinement.h"

namespace cleat::os {

Confinement inspect_confinement() { return Confinement::none; }

}  // namespace cleat::os
