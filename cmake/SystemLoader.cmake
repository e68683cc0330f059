# The layout for a distribution, which CLEAT_SYSTEM_PROBE asks for. It installs the library three times,
# so that no package's copy depends on which loader the system has:
#
#   lib/libOpenCL.so.1             the system's loader, with that default mode
#   lib/cleat-run/libOpenCL.so.1   the command's, with the usual one
#   lib/cleat/libOpenCL.so.1       the one that cleat_bundle() ships, likewise

cleat_add_default_mode(cleat_system_mode ${CLEAT_SYSTEM_PROBE})
list(TRANSFORM cleat_objects REPLACE cleat_default_mode cleat_system_mode OUTPUT_VARIABLE objects)
add_library(cleat_system_loader SHARED ${objects})
cleat_compile_as_core(cleat_system_loader)
cleat_offer_headers(cleat_system_loader)
cleat_link_self_contained(cleat_system_loader)
cleat_link_as_loader(cleat_system_loader "${version_script}")
set_target_properties(cleat_system_loader PROPERTIES OUTPUT_NAME OpenCL EXPORT_NAME OpenCL VERSION 1.0.0 SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/system-loader")

set_target_properties(cleat_opencl PROPERTIES EXPORT_NAME CopyForBundles VERSION 1)
install(TARGETS cleat_opencl EXPORT CleatTargets
  LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat" COMPONENT development NAMELINK_SKIP)
if(TARGET cleat AND CLEAT_BUILD_COMMAND)
  install(TARGETS cleat_opencl LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat-run" COMPONENT command NAMELINK_SKIP)
endif()
