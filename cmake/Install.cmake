# What is installed, and the packages that are made of it.

include(CMakePackageConfigHelpers)

install(TARGETS cleat_opencl cleat_opencl_static EXPORT CleatTargets)
if(TARGET cleat)
  install(TARGETS cleat)
  if(NOT WIN32)
    install(FILES "$<TARGET_FILE:cleat_other_name>" DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat")
  endif()
endif()
install(DIRECTORY include/cleat TYPE INCLUDE)
install(FILES LICENSE README.md DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat")
install(DIRECTORY docs examples DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat" REGEX "\\.[17]$" EXCLUDE)
install(FILES vendors/allow-list.rules.example vendors/deny-list.rules.example
  DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat/vendors")
if(NOT WIN32)
  install(FILES docs/cleat.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  install(FILES docs/libOpenCL.7 DESTINATION "${CMAKE_INSTALL_MANDIR}/man7")
endif()

set(cmake_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Cleat")
install(EXPORT CleatTargets NAMESPACE Cleat:: DESTINATION "${cmake_folder}")
write_basic_package_version_file(CleatConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/CleatConfig.cmake cmake/CleatBundle.cmake
  "${PROJECT_BINARY_DIR}/CleatConfigVersion.cmake" DESTINATION "${cmake_folder}")

# Relative to the file itself, so that an unpacked tarball works anywhere.
file(RELATIVE_PATH include_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(cmake/OpenCL.pc.in OpenCL.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/OpenCL.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" system)
set(CPACK_PACKAGE_NAME cleat)
set(CPACK_PACKAGE_FILE_NAME "cleat-${PROJECT_VERSION}-${system}")
set(CPACK_PACKAGE_CONTACT "The Cleat contributors")
set(CPACK_PACKAGE_DESCRIPTION
  "Cleat tries each OpenCL driver in a child process before a program loads it, repairs\nwhat it can and explains the rest. It replaces ocl-icd.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
if(WIN32)
  set(CPACK_GENERATOR ZIP)
else()
  set(CPACK_GENERATOR TGZ)
endif()

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Debian's programs depend on "ocl-icd-libopencl1 | libopencl1", and on a level of the API.
# Intel's driver names ocl-icd alone, and would otherwise be removed with it.
set(CPACK_DEBIAN_PACKAGE_PROVIDES
  "libopencl1, ocl-icd-libopencl1, libopencl-1.1-1, libopencl-1.2-1, libopencl-2.0-1, libopencl-2.1-1, libopencl-2.2-1, libopencl-3.0-1")
set(CPACK_DEBIAN_PACKAGE_CONFLICTS "libopencl1, opencl-dev")
set(CPACK_DEBIAN_PACKAGE_REPLACES "libopencl1, opencl-dev")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "opencl-icd, opencl-c-headers")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA "${PROJECT_BINARY_DIR}/debian/triggers;${PROJECT_BINARY_DIR}/debian/shlibs")
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT debian/shlibs CONTENT "libOpenCL 1 cleat | libopencl1\n")
include(CPack)
