# What is installed. The components are those of Debian's three packages.
include(CMakePackageConfigHelpers)

set(installed_loader cleat_opencl)
if(NOT CLEAT_SYSTEM_PROBE STREQUAL "")
  include(cmake/SystemLoader.cmake)
  set(installed_loader cleat_system_loader)
endif()
install(TARGETS ${installed_loader} EXPORT CleatTargets
  RUNTIME COMPONENT library LIBRARY COMPONENT library NAMELINK_COMPONENT development ARCHIVE COMPONENT development)
install(TARGETS cleat_opencl_static EXPORT CleatStaticTargets ARCHIVE COMPONENT development)
install(DIRECTORY include/cleat TYPE INCLUDE COMPONENT development)
if(WIN32)
  install(FILES ${cleat_import_files} TYPE LIB COMPONENT development)
  if(CLEAT_GUARD)
    install(TARGETS cleat_helper EXPORT CleatTargets RUNTIME COMPONENT library)
  endif()
else()
  install(TARGETS cleat_private_copy cleat_private_calls EXPORT CleatStaticTargets
    DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat" COMPONENT development)
endif()

set(documents "${CMAKE_INSTALL_DATAROOTDIR}/doc/cleat")
if(TARGET cleat AND CLEAT_BUILD_COMMAND)
  install(TARGETS cleat COMPONENT command)
  if(NOT WIN32)
    install(TARGETS cleat_other_name DESTINATION "${CMAKE_INSTALL_LIBDIR}/cleat-run" COMPONENT command)
  endif()
endif()
install(FILES LICENSE README.md CHANGELOG.md SECURITY.md CONTRIBUTING.md DESTINATION "${documents}" COMPONENT command)
install(DIRECTORY docs examples vendors DESTINATION "${documents}" COMPONENT command REGEX "\\.[17]$" EXCLUDE)
if(NOT WIN32)
  install(FILES docs/cleat.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1" COMPONENT command)
  # ocl-icd has a libOpenCL.7 too.
  install(FILES docs/libOpenCL.7 RENAME libOpenCL.7cleat DESTINATION "${CMAKE_INSTALL_MANDIR}/man7" COMPONENT command)
endif()

# Every path in these is relative, so that an unpacked tarball works anywhere.
file(RELATIVE_PATH include_from_library "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
file(RELATIVE_PATH command_from_library "${CMAKE_INSTALL_FULL_LIBDIR}"
  "${CMAKE_INSTALL_FULL_BINDIR}/cleat${CMAKE_EXECUTABLE_SUFFIX}")
set(generated "${PROJECT_BINARY_DIR}/generated")
configure_file(cmake/CleatConfig.cmake.in "${generated}/CleatConfig.cmake" @ONLY)
write_basic_package_version_file("${generated}/CleatConfigVersion.cmake" COMPATIBILITY AnyNewerVersion)
write_basic_package_version_file("${generated}/OpenCLICDLoaderConfigVersion.cmake"
  VERSION 3.1 COMPATIBILITY AnyNewerVersion)

set(cmake_folder "${CMAKE_INSTALL_LIBDIR}/cmake")
foreach(targets IN ITEMS CleatTargets CleatStaticTargets)
  install(EXPORT ${targets} NAMESPACE Cleat:: DESTINATION "${cmake_folder}/Cleat" COMPONENT development)
endforeach()
install(FILES "${generated}/CleatConfig.cmake" "${generated}/CleatConfigVersion.cmake"
  cmake/CleatBundle.cmake cmake/CleatCopyFolder.cmake cmake/CleatHeaders.cmake
  DESTINATION "${cmake_folder}/Cleat" COMPONENT development)
install(FILES LICENSE RENAME Cleat-LICENSE.txt DESTINATION "${cmake_folder}/Cleat" COMPONENT development)
install(FILES cmake/OpenCLICDLoaderConfig.cmake "${generated}/OpenCLICDLoaderConfigVersion.cmake"
  DESTINATION "${cmake_folder}/OpenCLICDLoader" COMPONENT development)

function(cleat_install_pkg_config name version description libraries)
  configure_file(cmake/OpenCL.pc.in "${generated}/${name}.pc" @ONLY)
  install(FILES "${generated}/${name}.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT development)
endfunction()
cleat_install_pkg_config(OpenCL 3.1 "an OpenCL ICD loader" -lOpenCL)
if(cleat_static_in_program)
  list(JOIN cleat_system_libraries " -l" system_libraries)
  set(static "-lOpenCLStatic -l:libstdc++.a -l${system_libraries}")
  cleat_install_pkg_config(cleat-static ${PROJECT_VERSION} "to link into a program"
    "-Wl,${cleat_static_in_program} ${static}")
  cleat_install_pkg_config(cleat-static-hidden ${PROJECT_VERSION} "to link into a library, which exports none of it"
    "-Wl,${cleat_static_in_library} ${static}")
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/Packages.cmake)
endif()
