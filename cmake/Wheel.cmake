# What the Python wheel holds besides python/cleat: the library and the command. pyproject.toml leads here.
if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "Cleat's wheel is for Linux only")
elseif(NOT TARGET cleat)
  message(FATAL_ERROR "Cleat's wheel needs CLI11 (Debian: libcli11-dev), which was not found")
endif()

# A wheel cannot hold links, so the file itself is called libOpenCL.so.1.
set_target_properties(cleat_opencl PROPERTIES VERSION 1)
install(TARGETS cleat_opencl cleat RUNTIME COMPONENT wheel LIBRARY COMPONENT wheel NAMELINK_SKIP)
install(TARGETS cleat_other_name cleat_trace DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat-run" COMPONENT wheel)
