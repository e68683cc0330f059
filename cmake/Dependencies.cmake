# Finds the OpenCL headers, which the build needs, and CLI11, which only the command does.

include("${CMAKE_CURRENT_LIST_DIR}/CleatHeaders.cmake")
if(NOT CLEAT_OPENCL_INCLUDE_DIR)
  message(FATAL_ERROR "${cleat_headers_missing}")
endif()
find_path(CLEAT_CLI11_INCLUDE_DIR CLI/CLI.hpp CMAKE_FIND_ROOT_PATH_BOTH
  PATHS /usr/include DOC "The folder that holds CLI/CLI.hpp")

cleat_isolate_headers(cleat_cli11_include "${CLEAT_CLI11_INCLUDE_DIR}" CLI)
