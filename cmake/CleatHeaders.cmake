# Finds the OpenCL headers: where a project for the Khronos loader says they are, or the system's.
# Those suit every target. Sets cleat_opencl_include.
cmake_policy(VERSION 3.22)

# Gives an include folder that shows only `name`. A compiler with a C library of its own must not
# see the rest of /usr/include.
function(cleat_isolate_headers variable folder name)
  if(NOT folder)
    set(${variable} "" PARENT_SCOPE)
  elseif(folder IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES OR folder IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES OR
         NOT folder STREQUAL "/usr/include")
    set(${variable} "${folder}" PARENT_SCOPE)
  else()
    file(COPY "${folder}/${name}" DESTINATION "${CMAKE_BINARY_DIR}/cleat-external")
    set(${variable} "${CMAKE_BINARY_DIR}/cleat-external" PARENT_SCOPE)
  endif()
endfunction()

set(cleat_header_hints ${OpenCL_INCLUDE_DIR} ${OPENCL_ICD_LOADER_HEADERS_DIR})
if(TARGET OpenCL::Headers)
  get_target_property(cleat_their_headers OpenCL::Headers INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM cleat_their_headers REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1")
  list(PREPEND cleat_header_hints ${cleat_their_headers})
endif()
find_path(CLEAT_OPENCL_INCLUDE_DIR CL/cl.h CMAKE_FIND_ROOT_PATH_BOTH
  HINTS ${cleat_header_hints} PATHS /usr/include DOC "The folder that holds CL/cl.h")
cleat_isolate_headers(cleat_opencl_include "${CLEAT_OPENCL_INCLUDE_DIR}" CL)
set(cleat_headers_missing "The OpenCL headers were not found. Install them (Debian: opencl-c-headers), \
or set CLEAT_OPENCL_INCLUDE_DIR to the folder that holds CL/cl.h.")
