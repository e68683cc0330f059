# Gives Cleat::OpenCL, Cleat::OpenCLStatic and cleat_bundle().

find_path(CLEAT_OPENCL_INCLUDE_DIR CL/cl.h HINTS "${OpenCL_INCLUDE_DIR}" DOC "The folder that holds CL/cl.h")
if(NOT CLEAT_OPENCL_INCLUDE_DIR)
  set(Cleat_FOUND FALSE)
  set(Cleat_NOT_FOUND_MESSAGE "The OpenCL headers were not found. Install them (Debian: opencl-c-headers), or set CLEAT_OPENCL_INCLUDE_DIR.")
  return()
endif()

if(NOT TARGET Cleat::OpenCL)
  include("${CMAKE_CURRENT_LIST_DIR}/CleatTargets.cmake")
  set_property(TARGET Cleat::OpenCL Cleat::OpenCLStatic
    APPEND PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${CLEAT_OPENCL_INCLUDE_DIR}")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/CleatBundle.cmake")
