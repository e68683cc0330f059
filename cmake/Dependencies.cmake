# Finds the OpenCL headers, which the build needs, and CLI11, which only the command does.

set(cleat_host_headers /usr/include)  # they suit every target
include("${CMAKE_CURRENT_LIST_DIR}/CleatHeaders.cmake")
if(NOT CLEAT_OPENCL_INCLUDE_DIR)
  message(FATAL_ERROR "${cleat_headers_missing}")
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
