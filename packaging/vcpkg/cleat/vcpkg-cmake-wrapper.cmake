# vcpkg runs this for find_package(Cleat) and find_package(OpenCL) on Windows.
#
# It copies beside a program only the DLLs that the program imports, and OpenCL.dll needs its helper
# there too. Any program may reach OpenCL through a library, so each one in the project gets it.
_find_package(${ARGS})

function(cleat_give_helper_to_programs folder)
  get_property(helper GLOBAL PROPERTY CLEAT_VCPKG_HELPER)
  get_property(targets DIRECTORY "${folder}" PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(type ${target} TYPE)
    if(NOT type STREQUAL "EXECUTABLE")
      continue()
    endif()
    # A target of its own, since only a program's own folder can add a command to it.
    add_custom_command(TARGET cleat_helper_for_programs POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E make_directory "$<TARGET_FILE_DIR:${target}>"
      COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${helper}" "$<TARGET_FILE_DIR:${target}>")
    add_dependencies(${target} cleat_helper_for_programs)
  endforeach()
  get_property(subfolders DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
  foreach(subfolder IN LISTS subfolders)
    cleat_give_helper_to_programs("${subfolder}")
  endforeach()
endfunction()

# So that naming a program's folder does not make that target wait for the program.
cmake_policy(PUSH)
cmake_policy(SET CMP0112 NEW)
function(cleat_add_helper_target)
  add_custom_target(cleat_helper_for_programs)
  cleat_give_helper_to_programs("${CMAKE_SOURCE_DIR}")
endfunction()
cmake_policy(POP)

get_property(cleat_is_arranged GLOBAL PROPERTY CLEAT_VCPKG_HELPER SET)
if(NOT cleat_is_arranged)
  set_property(GLOBAL PROPERTY CLEAT_VCPKG_HELPER "${CMAKE_CURRENT_LIST_DIR}/../../bin/cleat-helper.exe")
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL cleat_add_helper_target)
endif()
