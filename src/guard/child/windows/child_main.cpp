// The function that cleat-helper.exe calls to make OpenCL.dll a child.
// There is no DllMain: nothing happens until the first OpenCL call.
#include "build_config.h"
#include "guard/child/protocol.h"
#include "loader/api/opencl.h"

extern "C" void CL_API_CALL CleatRunTrial(const char* helper_tag) {
  if (std::string_view(helper_tag) == cleat::build::helper_tag) cleat::run_if_child(0, nullptr);
}
