# cleat_bundle(<target> [DESTINATION <folder>])
#
# Links <target> to Cleat and puts the library beside it: after each build, and on installation in
# DESTINATION. That defaults to bin, or lib for a library on Linux, as install(TARGETS) does.
# The target then uses that copy wherever its folder is moved.
function(cleat_bundle target)
  cmake_parse_arguments(PARSE_ARGV 1 option "" DESTINATION "")
  if(NOT option_DESTINATION)
    include(GNUInstallDirs)
    get_target_property(type ${target} TYPE)
    set(option_DESTINATION "${CMAKE_INSTALL_LIBDIR}")
    if(WIN32 OR type STREQUAL "EXECUTABLE")
      set(option_DESTINATION "${CMAKE_INSTALL_BINDIR}")
    endif()
  endif()

  # Not target_link_libraries, which would force one of its two signatures on the caller.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES Cleat::OpenCL)
  set(name OpenCL.dll)
  if(NOT WIN32)
    set(name libOpenCL.so.1)
    foreach(property IN ITEMS BUILD_RPATH INSTALL_RPATH)
      get_property(folders TARGET ${target} PROPERTY ${property})
      set_property(TARGET ${target} PROPERTY ${property} "$ORIGIN" ${folders})
    endforeach()
  endif()
  add_custom_command(TARGET ${target} POST_BUILD VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different
      "$<TARGET_FILE:Cleat::OpenCL>" "$<TARGET_FILE_DIR:${target}>/${name}")
  install(FILES "$<TARGET_FILE:Cleat::OpenCL>" DESTINATION "${option_DESTINATION}" RENAME ${name})
endfunction()
