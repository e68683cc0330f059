// The function that rundll32 calls to make OpenCL.dll a child.
// There is no DllMain: nothing happens until the first OpenCL call.
#include "guard/trials/protocol.h"
#include "loader/api/opencl.h"

extern "C" void CL_API_CALL CleatRunTrial(void* /*window*/, void* /*instance*/, char* /*command*/,
                                          int /*show*/) {
  cleat::run_if_child(0, nullptr);
}
