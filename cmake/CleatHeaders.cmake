# Finds the OpenCL headers: where a project for the Khronos loader says they are, or the system's.
set(cleat_header_hints ${OpenCL_INCLUDE_DIR} ${OPENCL_ICD_LOADER_HEADERS_DIR})
if(TARGET OpenCL::Headers)
  get_target_property(cleat_their_headers OpenCL::Headers INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM cleat_their_headers REPLACE "^\\$<BUILD_INTERFACE:(.*)>$" "\\1")
  list(PREPEND cleat_header_hints ${cleat_their_headers})
endif()
find_path(CLEAT_OPENCL_INCLUDE_DIR CL/cl.h CMAKE_FIND_ROOT_PATH_BOTH
  HINTS ${cleat_header_hints} PATHS ${cleat_host_headers} DOC "The folder that holds CL/cl.h")
set(cleat_headers_missing "The OpenCL headers were not found. Install them (Debian: opencl-c-headers), \
or set CLEAT_OPENCL_INCLUDE_DIR to the folder that holds CL/cl.h.")
