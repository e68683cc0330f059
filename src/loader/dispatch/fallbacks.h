// Serving a missing function through another that means exactly the same.
#pragma once

#include "loader/dispatch/table.h"

namespace cleat {

void add_fallbacks(Table& table);

// The driver's KHR form of a missing function, or null. The driver is asked at the first call or
// for a full report, since a program that wants neither must not see the question.
void* khr_form(const Table& table, size_t index);

}  // namespace cleat
