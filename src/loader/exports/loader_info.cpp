#include "loader/exports/routing.h"

#include "build_config.h"
#include "loader/api/answers.h"

namespace cleat {

cl_int CL_API_CALL get_loader_info(cl_uint name, size_t size, void* value, size_t* size_ret) {
  constexpr std::array<const char*, 4> answers = {"OpenCL 3.1", build::version.data(), "Cleat",
                                                  "The Cleat project"};
  if (name == 0 || name > answers.size()) return CL_INVALID_VALUE;
  return answer_with_text(answers[name - 1], size, value, size_ret);
}

}  // namespace cleat
