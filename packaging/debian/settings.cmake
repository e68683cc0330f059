# CPack's settings for Debian's three packages.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SOURCE cleat)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/policy.cmake")
set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "drop-in OpenCL ICD loader that survives bad drivers")
# The changelog's date. Not the time of day: every architecture's package must have the same file.
set(CPACK_CLEAT_DATE "Thu, 31 Dec 2026 00:00:00 +0000")
set(about "Cleat tries each OpenCL driver in a child process before a program loads it,\nrepairs what it can and explains the rest.")
if(NOT CLEAT_GUARD)
  set(about "Cleat finds OpenCL drivers, lets users choose devices and says why one is\nmissing. This build starts no process and writes no file.")
  set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "drop-in OpenCL ICD loader that explains missing devices")
endif()
set(same_library "cleat-libopencl1 (= ${PROJECT_VERSION})")

# CPack has no variable for this field before 3.31, so it follows another.
set(multiarch "")
if(CMAKE_INSTALL_LIBDIR MATCHES "^lib/.+-linux-")
  set(multiarch "\nMulti-Arch: same")
endif()

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME cleat-libopencl1)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION "libs${multiarch}")
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "${about}\nThis package has the library, which takes the place of ocl-icd.")
# Debian's programs depend on "ocl-icd-libopencl1 | libopencl1", and on a level of the API.
# Intel's driver names ocl-icd alone, and would otherwise be removed with it.
set(levels 1.1 1.2 2.0 2.1 2.2 3.0 3.1)
list(TRANSFORM levels REPLACE ".+" "libopencl-\\0-1")
list(JOIN levels ", " levels)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_PROVIDES "libopencl1, ocl-icd-libopencl1, ${levels}")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONFLICTS libopencl1)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_REPLACES "libopencl1, cleat (<< 0.2.0)")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_BREAKS "cleat (<< 0.2.0)")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SUGGESTS opencl-icd)
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
file(CONFIGURE OUTPUT debian/shlibs CONTENT "libOpenCL 1 cleat-libopencl1 | libopencl1\n")
cleat_write_debian_symbols("${PROJECT_BINARY_DIR}/debian/symbols")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA triggers shlibs symbols)
list(TRANSFORM CPACK_DEBIAN_LIBRARY_PACKAGE_CONTROL_EXTRA PREPEND "${PROJECT_BINARY_DIR}/debian/")
if(CMAKE_CROSSCOMPILING)
  set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS libc6)  # dpkg-shlibdeps would need the target's own
endif()

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME cleat-opencl-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION "libdevel${multiarch}")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "${about}\nThis package has what is needed to build against it.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "${same_library}, libc6, opencl-c-headers | opencl-headers, opencl-clhpp-headers | opencl-headers")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_PROVIDES opencl-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_CONFLICTS opencl-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_REPLACES "opencl-dev, cleat (<< 0.2.0)")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_BREAKS "cleat (<< 0.2.0)")

# It recommends the last, since 0.1.0 had those files too. Its C library is that of the first.
set(CPACK_DEBIAN_COMMAND_PACKAGE_NAME cleat)
set(CPACK_DEBIAN_COMMAND_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_COMMAND_DESCRIPTION "${about}\nThis package has the command and the manual.")
set(CPACK_DEBIAN_COMMAND_PACKAGE_DEPENDS "${same_library}, libc6")
set(CPACK_DEBIAN_COMMAND_PACKAGE_RECOMMENDS cleat-opencl-dev)
