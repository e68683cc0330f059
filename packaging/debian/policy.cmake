# CPack runs this on the staged files. It adds what Debian's policy asks for and CPack leaves out.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

set(overrides_library "# It takes the place of other packages of libOpenCL.so.1, which are named for their makers too.
package-name-doesnt-match-sonames libOpenCL1\n")
set(maintainer "${CPACK_PACKAGE_CONTACT}")
if(NOT maintainer MATCHES "<")
  string(APPEND maintainer " <>")
  set(overrides "# The project has no address. A distributor gives one with -DCPACK_PACKAGE_CONTACT.
malformed-contact Maintainer *
# For the same reason.
bogus-mail-host-in-debian-changelog *\n")
endif()

foreach(component IN LISTS CPACK_COMPONENTS_ALL)
  string(TOUPPER "${component}" name)
  set(package "${CPACK_DEBIAN_${name}_PACKAGE_NAME}")
  set(share "${CPACK_TEMPORARY_DIRECTORY}/${component}/usr/share")
  configure_file("${CPACK_RESOURCE_FILE_LICENSE}" "${share}/doc/${package}/copyright" COPYONLY)
  file(WRITE "${share}/doc/${package}/changelog" "cleat (${CPACK_PACKAGE_VERSION}) unstable; urgency=medium

  * The changes are listed in /usr/share/doc/cleat/CHANGELOG.md.

 -- ${maintainer}  ${CPACK_CLEAT_DATE}\n")
  file(GLOB pages "${share}/man/man?/*.?")
  execute_process(COMMAND gzip -9n "${share}/doc/${package}/changelog" ${pages} COMMAND_ERROR_IS_FATAL ANY)
  if(overrides OR overrides_${component})
    file(WRITE "${share}/lintian/overrides/${package}" "${overrides}${overrides_${component}}")
  endif()
endforeach()

# CPack could run this, but would then add scripts that call ldconfig, which is the trigger's job.
if(NOT CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS)
  file(GLOB_RECURSE library "${CPACK_TEMPORARY_DIRECTORY}/library/libOpenCL.so.1.0.0")
  file(WRITE "${CPACK_TOPLEVEL_DIRECTORY}/debian/control" "")
  execute_process(COMMAND dpkg-shlibdeps -O "${library}" WORKING_DIRECTORY "${CPACK_TOPLEVEL_DIRECTORY}"
    OUTPUT_VARIABLE needed OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_VARIABLE said RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR "dpkg-shlibdeps (Debian: dpkg-dev) failed: ${failed} ${said}")
  endif()
  string(REPLACE "shlibs:Depends=" "" CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "${needed}")
endif()
