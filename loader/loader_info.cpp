#include "loader/routing.h"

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
  constexpr std::array<std::string_view, 4> answers = {"OpenCL 3.1", build::version, "Cleat",
                                                       "The Cleat project"};
  if (name == 0 || name > answers.size()) return CL_INVALID_VALUE;
  return answer_with_text(answers[name - 1], size, value, size_ret);
}

}  // namespace cleat
