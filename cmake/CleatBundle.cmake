# cleat_bundle(<target> [DESTINATION <folder>] [VENDORS <folder>] [COMMAND])
#
# Links <target> to Cleat and puts the library beside it: after each build, and on installation in
# DESTINATION. That defaults to bin, or lib for a library on Linux, as install(TARGETS) does.
# The target then uses that copy wherever its folder is moved.
#
# VENDORS ships a folder of drivers, .icd files and rules as vendors/. COMMAND ships `cleat`.
cmake_policy(VERSION 3.22)

function(cleat_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 option COMMAND "DESTINATION;VENDORS" "")
  if(DEFINED option_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "cleat_bundle: unknown argument: ${option_UNPARSED_ARGUMENTS}")
  elseif("VENDORS" IN_LIST option_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "cleat_bundle: VENDORS needs a folder")
  endif()
  if(NOT option_DESTINATION)
    include(GNUInstallDirs)
    get_target_property(type ${target} TYPE)
    set(option_DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    if(WIN32 OR type STREQUAL "EXECUTABLE")
      set(option_DESTINATION "${CMAKE_INSTALL_BINDIR}")
    endif()
  endif()
  set(beside "$<TARGET_FILE_DIR:${target}>")

  # Not target_link_libraries, which would force one of its two signatures on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Cleat::OpenCL)
  if(WIN32)
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::OpenCL>" OpenCL.dll FILES)
  else()
    foreach(property IN ITEMS BUILD_RPATH INSTALL_RPATH)
      get_property(folders TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target} PROPERTY ${property} "$ORIGIN" ${folders})
    endforeach()
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::OpenCL>" libOpenCL.so.1 FILES)
    # The name that plug-ins dlopen.
    add_custom_command(TARGET ${target} POST_BUILD VERBATIM
      COMMAND "${CMAKE_COMMAND}" -E create_symlink libOpenCL.so.1 "${beside}/libOpenCL.so")
    install(FILES "${beside}/libOpenCL.so" DESTINATION "${option_DESTINATION}")
  endif()

  if(DEFINED option_VENDORS)
    get_filename_component(vendors "${option_VENDORS}" ABSOLUTE)
    if(NOT IS_DIRECTORY "${vendors}")
      message(FATAL_ERROR "cleat_bundle: VENDORS ${vendors} is not a folder")
    endif()
    add_custom_target(${target}_cleat_vendors VERBATIM
      COMMAND "${CMAKE_COMMAND}" "-DFROM=${vendors}" "-DTO=${beside}/vendors"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/CleatCopyFolder.cmake")
    add_dependencies(${target} ${target}_cleat_vendors)
    install(DIRECTORY "${vendors}/" DESTINATION "${option_DESTINATION}/vendors" USE_SOURCE_PERMISSIONS)
  endif()

  if(option_COMMAND)
    if(NOT TARGET Cleat::cleat)
      message(FATAL_ERROR "cleat_bundle: this Cleat has no command. Building one needs CLI11; on Debian, install cleat.")
    endif()
    add_dependencies(${target} Cleat::cleat)
    cleat_ship_file(${target} "$<TARGET_FILE:Cleat::cleat>" "cleat${CMAKE_EXECUTABLE_SUFFIX}" PROGRAMS)
    if(NOT WIN32)
      cleat_ship_file(${target} "$<TARGET_FILE:Cleat::OtherName>" cleat-run/libOpenCL.so FILES)
    endif()
  endif()
endfunction()

# For cleat_bundle(), whose variables it reads.
function(cleat_ship_file target file name kind)
  get_filename_component(subfolder "${name}" DIRECTORY)
  get_filename_component(plain_name "${name}" NAME)
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${beside}/${subfolder}"
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${file}" "${beside}/${name}")
  install(${kind} "${file}" DESTINATION "${option_DESTINATION}/${subfolder}" RENAME "${plain_name}")
endfunction()
