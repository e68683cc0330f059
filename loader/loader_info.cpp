#include "loader/loader_info.h"

#include "build_config.h"

namespace cleat {

cl_int answer_with_text(std::string_view text, size_t size, void* value, size_t* size_ret) {
  if (size_ret != nullptr) *size_ret = text.size() + 1;
  if (value == nullptr) return CL_SUCCESS;
  if (size <= text.size()) return CL_INVALID_VALUE;
  auto* characters = static_cast<char*>(value);
  characters[text.copy(characters, text.size())] = '\0';
  return CL_SUCCESS;
}

cl_int CL_API_CALL get_loader_info(cl_uint name, size_t size, void* value, size_t* size_ret) {
  switch (name) {
    case 1:
      return answer_with_text("OpenCL 3.1", size, value, size_ret);
    case 2:
      return answer_with_text(build::version, size, value, size_ret);
    case 3:
      return answer_with_text("Cleat", size, value, size_ret);
    case 4:
      return answer_with_text("The Cleat project", size, value, size_ret);
    default:
      return CL_INVALID_VALUE;
  }
}

}  // namespace cleat
