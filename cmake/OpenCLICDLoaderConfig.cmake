# For projects that were written for the Khronos loader. Gives OpenCL::OpenCL.
include("${CMAKE_CURRENT_LIST_DIR}/../Cleat/CleatConfig.cmake")
if(TARGET Cleat::OpenCL AND NOT TARGET OpenCL::OpenCL)
  add_library(OpenCL::OpenCL ALIAS Cleat::OpenCL)
endif()
