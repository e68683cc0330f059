# Finds the OpenCL headers, which the build needs, and CLI11, which only the command does.

find_path(CLEAT_OPENCL_INCLUDE_DIR CL/cl_icd.h CMAKE_FIND_ROOT_PATH_BOTH
  HINTS "${OpenCL_INCLUDE_DIR}" PATHS /usr/include DOC "The folder that holds CL/cl.h")
if(NOT CLEAT_OPENCL_INCLUDE_DIR)
  message(FATAL_ERROR "The OpenCL headers were not found. Install them (Debian: opencl-c-headers), "
    "or set CLEAT_OPENCL_INCLUDE_DIR to the folder that holds CL/cl.h.")
endif()
find_path(CLEAT_CLI11_INCLUDE_DIR CLI/CLI.hpp CMAKE_FIND_ROOT_PATH_BOTH
  PATHS /usr/include DOC "The folder that holds CLI/CLI.hpp")

# Gives an include folder that shows only `name`. A compiler with a C library of its own must not
# see the rest of /usr/include.
function(cleat_isolate_headers variable folder name)
  if(NOT folder)
    set(${variable} "" PARENT_SCOPE)
  elseif(folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES OR NOT folder STREQUAL "/usr/include")
    set(${variable} "${folder}" PARENT_SCOPE)
  else()
    file(COPY "${folder}/${name}" DESTINATION "${PROJECT_BINARY_DIR}/external")
    set(${variable} "${PROJECT_BINARY_DIR}/external" PARENT_SCOPE)
  endif()
endfunction()

cleat_isolate_headers(cleat_opencl_include "${CLEAT_OPENCL_INCLUDE_DIR}" CL)
cleat_isolate_headers(cleat_cli11_include "${CLEAT_CLI11_INCLUDE_DIR}" CLI)
