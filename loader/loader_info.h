// cl_loader_info, and the clGet*Info convention that Cleat's own queries share with it.
#pragma once

#include <string_view>

#include "api/opencl.h"

namespace cleat {

cl_int answer_with_text(std::string_view text, size_t size, void* value, size_t* size_ret);

cl_int CL_API_CALL get_loader_info(cl_uint name, size_t size, void* value, size_t* size_ret);

}  // namespace cleat
