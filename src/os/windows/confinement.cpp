// What Windows forbids a process, it refuses with an error.
#include "os/confinement.h"

namespace cleat::os {

Confinement inspect_confinement() { return Confinement::none; }

void keep_to_plain_calls(bool /*is_wanted*/) {}

bool keeps_to_plain_calls() { return false; }

}  // namespace cleat::os
