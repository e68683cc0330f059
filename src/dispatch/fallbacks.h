// Serving a missing function through another that means exactly the same.
#pragma once

#include "dispatch/table.h"

namespace cleat {

void add_fallbacks(Table& table);

}  // namespace cleat
