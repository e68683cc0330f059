// The API's names for its numbers. A number that has none is shown as it is.
#pragma once

#include "base/text.h"
#include "loader/api/opencl.h"

namespace cleat::trace {

std::string hex_text(uint64_t value);
// Such as "CL_INVALID_VALUE (-30)".
std::string error_name(cl_int error);
// Of a query, a property, an image format and the like.
std::string constant_name(uint64_t value);
// Nothing unless `type` is a bit field.
std::optional<std::string> flag_names(std::string_view type, uint64_t flags);

}  // namespace cleat::trace
