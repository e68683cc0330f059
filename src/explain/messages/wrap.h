// Breaking sentences into lines that can still be searched for, and commands that can be copied.
#pragma once

#include "base/text.h"

namespace cleat {

// Breaks at the end of a clause where it can, and never in a word or a quotation, which may thus
// leave a line too long. The first line has `first_room` columns, and the others `room`.
Strings wrap_text(std::string_view text, size_t first_room, size_t room);

// As that, and a command at its end stays on one line.
Strings wrap_remedy(std::string_view remedy, size_t room);

}  // namespace cleat
